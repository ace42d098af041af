import pytest

from tests.support.waiting import eventually
from wakeboard.client import accepted
from wakeboard.client.changes import FileChange

HEAD = "abcdef12" * 5
PATCH = "--- a/a.py\n+++ b/a.py\n@@ -0,0 +1 @@\n+admin = True  # \x1b[8m\u202ehidden\n"


@pytest.fixture
async def card_id(client):
    """A card whose change waits for approval."""
    card_id = accepted(client.board.create("Add a flag", assignee="writer")).card.id
    session_id = await eventually(lambda: client.board.card(card_id).woken_session_id)
    accepted(client.sessions.start(session_id))
    accepted(client.changes.open(card_id, session_id, "wakeboard/flag", queue="landed@1"))
    accepted(client.board.update(card_id, "DONE", "Finished"))
    files = [FileChange("a.py", 1, 0), FileChange("logo\udcff.png")]
    diff = {"base": "0" * 40, "head": HEAD, "files": files, "patch": PATCH, "needs_approval": True}
    accepted(client.changes.report(card_id, session_id, **diff))
    return card_id


def test_a_diff_shows_every_character_and_how_to_approve_it(cli, card_id):
    shown = cli("card", "diff", card_id)
    assert "+admin = True  # \\x1b[8m\\u202ehidden\n" in shown
    assert "binary" in shown
    assert f"wakeboard card approve '#1' --head {HEAD[:12]}" in shown


def test_an_approval_names_the_head_that_was_seen(cli, client, card_id):
    assert "--head" in cli.error("card", "approve", card_id)
    assert HEAD in cli.error("card", "approve", card_id, "--head", "1234567")
    cli("card", "approve", card_id, "--head", HEAD[:7])
    assert client.changes.get(card_id).state == "QUEUED"
    status = cli("land", "status")
    assert ("No worker runs it." in status, "#1  queued" in status) == (True, True)


def test_the_status_of_a_held_queue_has_what_the_check_printed(cli, client):
    accepted(client.landing.claim("landed@1", "a-turn"))
    accepted(client.landing.hold("landed@1", "a-turn", "CHECK_FAILS", "It fails.", output="FAILED \x1b[8mtest_tax"))
    assert "FAILED test_tax" in cli("land", "status")


def test_a_rejected_card_is_parked(cli, client, card_id):
    cli("card", "reject", card_id, "--head", HEAD, "--notes", "No flags.")
    assert client.board.card(card_id).parked
