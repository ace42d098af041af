"""The client's calls for notes, and `wakeboard notes`, which is made of them."""

from contextlib import closing

from tests.support import run_cli
from tests.support.agents import hire_team, run_of
from wakeboard.client import Client, accepted


async def test_notes_are_written_read_followed_and_listed(org, tmp_path):
    await hire_team(org)
    lead = await run_of(org, "lead")
    with Client(org.url, lead.org.token) as own, Client(org.url, org.token) as admin:
        accepted(own.notes.write("Cold\x1b]0;title\x07\n#9 forged", kind="finding", tags=["db"]))
        with closing(admin.notes.follow(lead.id)) as followed:
            assert next(followed).number == 1
            accepted(own.notes.write("Warm", supersedes=1))
            assert next(followed).text == "Warm"
        assert own.notes.write("Hot", supersedes=1).details == {"by": 2}
        assert [note.number for note in own.notes.read(view="SUMMARY", chain=True).notes] == [1, 2]
        accepted(own.notes.write("For later", scope="BOARD"))
        board_id = admin.board.get().id
        outsider = accepted(admin.keys.create("outsider", ["agents:read"])).token
        assert accepted(admin.privacy.set_retention(7)).days == 7
        assert accepted(admin.privacy.set_retention(None)).days is None

    def listed(*arguments, token=org.token):
        return run_cli("notes", *arguments, url=org.url, token=token, data=tmp_path)

    everything = listed(lead.id).stdout
    assert "finding [db] (superseded by #2)\n    Cold]0;title\n    #9 forged\n#2 " in everything
    assert everything.endswith("note (supersedes #1)\n    Warm\n2 notes. There is room for 498 more, of 500.\n")
    assert listed(lead.id, "--newest").stdout.startswith("#2 ")
    assert "For later" in listed(board_id).stdout
    hidden = listed(lead.id, token=outsider).stdout
    assert ("finding" in hidden, "Warm" in hidden, "[db]" in hidden) == (True, False, False)
    assert 'There is no session "ses_none"' in listed("ses_none").stderr
