"""From labelled issues to cards and replies."""

import pytest

from tests.rights.test_round_trip import export_of, import_into
from tests.support import new_org
from tests.support.calls import must
from tests.support.github import Trouble
from tests.support.github.syncing import Syncing, cards_of, said_on
from wakeboard.client import AsyncClient, accepted
from wakeboard.team import load_team
from wakeboard.worker.github import issues
from wakeboard.worker.turns import TurnOver


async def test_open_labelled_issues_become_cards_for_the_boards_owner(sync, github):
    first = github.open_issue("Export as CSV", "With a header row.", labels=["bug", "WakeBoard"])
    github.comment(first, "And in UTF-8.", by="maintainer")
    github.open_issue("Not for agents", labels=["bug"])
    github.edit(github.open_issue("Dealt with"), state="closed")
    github.issues[github.open_issue("A pull request")]["pull_request"] = {}
    github.open_issue("No body")
    await sync.poll()
    card, other = await cards_of(sync.client)
    assert [(each.title, each.assignee) for each in (card, other)] == [("Export as CSV", "boss"), ("No body", "boss")]
    assert "/issues/1" in card.body and card.body.index("With a header row.") < card.body.index("And in UTF-8.")
    assert (await said_on(sync.client, card), github.writes(), await sync.problems()) == ([], [], [])


async def test_an_issue_keeps_its_one_card_whatever_happens_to_either(sync, github, crew):
    number = github.open_issue("Once")
    await sync.poll()
    (card,) = await cards_of(sync.client)
    accepted(await sync.client.board.edit(card.id, title="Renamed", labels=[], metadata={}))
    github.edit(number, labels=[])
    await sync.poll()
    github.edit(number, labels=["wakeboard"])
    github.name = "acme/store"
    await crew.apply({"name": "ann", "board": True}, github=github.table(board="ann"))
    await sync.restart(load_team(crew.team_file))
    await sync.poll()
    ann = await sync.client.team.get("ann")
    assert [each.id for each in await cards_of(sync.client) + await cards_of(sync.client, ann.id)] == [card.id]
    accepted(await sync.client.board.update(card.id, "DONE", "Finished"))
    await sync.poll()
    assert len(github.ours(number)) == 1


async def test_an_archived_card_has_its_result_sent_and_is_reopened_rather_than_made_again(sync, github, org):
    number = github.open_issue("Once")
    await sync.poll()
    (card,) = await cards_of(sync.client)
    accepted(await sync.client.board.finish(card.id, "Finished"))
    await must(org, "archiveCard", cardId=card.id)
    await sync.poll()
    github.edit(number, state="open")
    await sync.restart()
    await sync.poll()
    assert (await cards_of(sync.client), len(github.ours(number))) == ([], 1)
    github.comment(number, "It broke again.")
    await sync.poll()
    assert [(each.id, each.status) for each in await cards_of(sync.client)] == [(card.id, "TODO")]


async def test_an_import_of_an_export_repeats_nothing(sync, github, server, org):
    done, begun = github.open_issue("Done"), github.open_issue("Begun")
    await sync.poll()
    accepted(await sync.client.board.cancel((await cards_of(sync.client))[0].id, "Not needed"))
    github.comment(begun, "One more thing")
    await sync.poll()
    other = await new_org(server)
    await import_into(other, await export_of(org))
    async with AsyncClient(other.url, other.token) as client, Syncing(client) as elsewhere:
        github.edit(done)
        github.edit(begun)
        await elsewhere.restart(sync.team)
        await elsewhere.poll()
        _, card = await cards_of(client)
        assert len([body for body, _ in await said_on(client, card) if "One more thing" in body]) == 1
    assert len(github.ours(done)) == 1


async def test_a_worker_whose_turn_is_over_changes_nothing_on_either_side(sync, github):
    done = github.open_issue("Done")
    await sync.poll()
    accepted(await sync.client.board.update((await cards_of(sync.client))[0].id, "DONE", "Finished"))
    await sync.client.syncs.renew(sync.name, sync.holder, release=True)
    accepted(await sync.client.syncs.claim(sync.name, "another"))
    for _ in ("only the result is due", "an issue is due too"):
        with pytest.raises(TurnOver):
            await sync.poll()
        github.open_issue("New")
    assert (len(await cards_of(sync.client)), github.ours(done)) == (1, [])


@pytest.mark.parametrize("author", ["stranger", "member", "no-such-account", "helper[bot]", None])
async def test_an_issue_from_someone_without_write_access_waits_for_a_brief(sync, github, author):
    number = github.open_issue("UNTRUSTED title", "UNTRUSTED body", by=author)
    github.comment(number, "/brief UNTRUSTED", by=author)
    github.comment(number, "<!-- wakeboard:needs-brief --> UNTRUSTED", by="stranger")
    github.comment(number, "Thanks for the report.", by="maintainer")
    for _ in range(2):
        await sync.restart()
        await sync.poll()
    (problem,), (notice,) = await sync.problems(), github.ours(number)
    assert "/issues/1 has no card" in problem and "`/brief`" in notice and await cards_of(sync.client) == []

    github.comment(number, "/brief Fix the login page\r\nIt should accept a plus sign.", by="maintainer")
    await sync.poll()
    github.edit(number, body="UNTRUSTED edit")
    await sync.poll()
    (card,) = await cards_of(sync.client)
    assert card.title == "Fix the login page" and "plus sign" in card.body and await sync.problems() == []
    ((note, is_reply),) = await said_on(sync.client, card)
    assert "2 comments on the issue were left out" in note and not is_reply
    assert "UNTRUSTED" not in card.body + note


async def test_a_wait_for_a_brief_ends_with_the_label_or_with_write_access(sync, github, monkeypatch):
    unlabelled, closed, _ = (github.open_issue(title, by="stranger") for title in ("One", "Two", "Three"))
    await sync.poll()
    assert len(await sync.problems()) == 3
    github.edit(unlabelled, labels=[])
    github.edit(closed, state="closed")
    await sync.poll()
    assert ["/issues/3 " in problem for problem in await sync.problems()] == [True]
    github.permissions["stranger"] = "write"
    monkeypatch.setattr(issues, "REREAD_SECONDS", 0)
    await sync.poll()
    assert ([card.title for card in await cards_of(sync.client)], await sync.problems()) == (["Three"], [])


async def test_comments_and_edits_become_replies_once_and_only_with_write_access(sync, github):
    number = github.open_issue("Export", "As CSV")
    await sync.poll()
    comment = github.comment(number, "Use semicolons")
    github.comment(number, "UNTRUSTED", by="member")
    await sync.poll()
    comment["body"] = "Use tabs"
    github.edit(number, body="As TSV")
    await sync.poll()
    github.permissions["developer"] = "read"
    github.comment(number, "UNTRUSTED")
    github.edit(number, body="UNTRUSTED")
    await sync.poll()
    await sync.restart()
    github.edit(number)
    await sync.poll()
    said = await said_on(sync.client, (await cards_of(sync.client))[0])
    assert [body for body, is_reply in said if is_reply] == [
        "A comment by developer on GitHub:\n\nUse semicolons",
        "The issue, by developer, as edited since:\n\nExport\n\nAs TSV",
        "A comment by developer on GitHub, as edited since:\n\nUse tabs",
    ]
    assert ["left out" in body for body, is_reply in said if not is_reply] == [True, True]
    assert "UNTRUSTED" not in str(said)


async def test_text_that_is_too_long_for_a_card_arrives_whole(sync, github):
    words = [f"word{n}" for n in range(7_000)]
    github.open_issue("T" * 256, "\0" + " ".join(words))
    await sync.poll()
    (card,) = await cards_of(sync.client)
    rest = "".join(body.partition("continued:\n\n")[2] for body, _ in await said_on(sync.client, card))
    assert card.title == "T" * 200 and (card.body + rest).split()[-len(words) :] == words


async def test_replies_that_the_card_has_no_room_for_are_listed_and_hold_up_no_other_issue(sync, github):
    number = github.open_issue("Busy")
    await sync.poll()
    for count in range(51):
        github.comment(number, f"Comment {count}")
    github.open_issue("Next")
    await sync.poll()
    await sync.poll()
    (problem,) = await sync.problems()
    assert "50 replies" in problem and len(await cards_of(sync.client)) == 2


async def test_closing_an_issue_is_noted_on_its_card(sync, github):
    number = github.open_issue("Export")
    await sync.poll()
    github.edit(number, state="closed")
    for _ in range(2):
        await sync.poll()
        github.edit(number)
    ((note, is_reply),) = await said_on(sync.client, (await cards_of(sync.client))[0])
    assert "has been closed" in note and not is_reply


async def test_all_pages_are_read_despite_an_outage_and_an_idle_poll_is_one_conditional_request(sync, github):
    numbers = [github.open_issue(f"Issue {count}") for count in range(205)]
    github.troubles = [Trouble(502, "permission")]
    await sync.poll()
    await sync.poll()
    assert [card.title for card in await cards_of(sync.client)] == [f"Issue {count}" for count in range(205)]
    github.requests.clear()
    await sync.poll()
    assert github.requests == [("GET", "issues", 304)]

    for _ in range(100):
        github.comment(numbers[0], "Me too", by="stranger")
    await sync.poll()
    github.comment(numbers[0], "The first of the second page")
    await sync.poll()
    assert "second page" in (await said_on(sync.client, (await cards_of(sync.client))[0]))[-1][0]
