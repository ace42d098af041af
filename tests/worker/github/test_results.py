"""From finished cards to comments and closed issues."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.support.github import TOKEN, Trouble
from tests.support.github.syncing import cards_of, said_on
from wakeboard.client import accepted
from wakeboard.worker.github.markup import code_block, code_span

HOSTILE = (
    "Fixes #1, closes acme/shop#2, resolves GH-3 and https://github.example/acme/shop/issues/4\r/deploy\n\n```\n"
    "@everyone @acme/team ![x](https://a.example/x.png)\u2028</pre><!-- /wakeboard:cards --> `a` \n# Big"
)


@pytest.fixture
async def card(sync, github):
    github.open_issue("Export")
    await sync.poll()
    return (await cards_of(sync.client))[0]


async def finish(sync, card, note="It exports."):
    accepted(await sync.client.board.update(card.id, "DONE", note))


def state(github):
    return len(github.ours(1)), github.issues[1]["state"]


async def test_the_result_is_a_comment_that_closes_the_issue_and_is_not_taken_for_a_reply(sync, github, card):
    await finish(sync, card)
    for _ in range(2):
        await sync.poll()
        await sync.restart()
    assert "    It exports." in github.ours(1)[0] and github.issues[1]["state_reason"] == "completed"
    assert (state(github), await said_on(sync.client, card)) == ((1, "closed"), [])
    github.edit(1, state="open")
    await sync.poll()
    assert (state(github), await said_on(sync.client, card)) == ((1, "open"), [])


@pytest.mark.parametrize("carried_out", [False, True])
@pytest.mark.parametrize("on", ["POST issues/1/comments", "PATCH issues/1"])
async def test_a_write_that_gets_no_answer_is_made_once(sync, github, card, on, carried_out):
    await finish(sync, card)
    github.troubles = [Trouble(None, on, carried_out=carried_out)]
    await sync.poll()
    await sync.restart()
    await sync.poll()
    assert (github.troubles, state(github), await sync.client.syncs.unreported(sync.name)) == ([], (1, "closed"), [])


async def test_a_comment_on_a_closed_issue_wakes_nobody_until_it_is_reopened(sync, github, card):
    await finish(sync, card)
    await sync.poll()
    github.comment(1, "The header is missing.")
    await sync.poll()
    assert (await sync.client.board.card(card.id)).status == "DONE"
    github.edit(1, state="open")
    await sync.poll()
    assert [is_reply for _, is_reply in await said_on(sync.client, card)] == [False, True]
    assert (await sync.client.board.card(card.id)).status == "TODO"
    await finish(sync, card, "Now with a header.")
    await sync.poll()
    assert state(github) == (2, "closed") and "Now with a header." in github.ours(1)[1]


async def test_a_comment_at_the_last_moment_is_not_closed_over(sync, github, card):
    await finish(sync, card)
    # It comes after the list was read, which this poll therefore takes for unchanged.
    github.comments[1].append({"id": 1, "body": "Wait", "user": {"login": "developer", "type": "User"}})
    await sync.poll()
    assert (state(github), (await sync.client.board.card(card.id)).status) == ((0, "open"), "TODO")


@pytest.mark.parametrize(("last_move", "ends"), [("finish", "closed"), ("cancel", "open")])
async def test_the_result_waits_for_the_cards_below(sync, github, card, crew, last_move, ends):
    child = await crew.add(None, parent_id=card.id)
    grandchild = await crew.add(None, parent_id=child)
    accepted(await sync.client.board.cancel(await crew.add(None, parent_id=card.id), "A false start"))
    accepted(await sync.client.board.finish(child, "Handed on"))
    await finish(sync, card, "Handed out")
    await sync.poll()
    assert state(github) == (0, "open")
    accepted(await getattr(sync.client.board, last_move)(grandchild, "So it ends"))
    await sync.poll()
    assert state(github) == (1, ends)


async def test_a_cancelled_card_leaves_its_issue_open(sync, github, card):
    accepted(await sync.client.board.cancel(card.id, "It cannot be done."))
    await sync.poll()
    assert state(github) == (1, "open") and "was cancelled" in github.ours(1)[0]


async def test_an_issue_that_has_lost_its_label_is_left_open(sync, github, card):
    github.edit(1, labels=[])
    await finish(sync, card)
    await sync.poll()
    assert state(github) == (1, "open")


async def test_the_card_says_so_if_its_issue_is_gone(sync, github, card):
    del github.issues[1]
    await finish(sync, card)
    await sync.poll()
    await sync.poll()
    ((note, _),) = await said_on(sync.client, card)
    assert "deleted or moved" in note and await sync.problems() == []


async def test_a_token_that_may_not_comment_is_listed_and_loses_no_result(sync, github, card):
    await finish(sync, card)
    github.troubles = [Trouble(403, "POST", "Resource not accessible by personal access token")]
    await sync.poll()
    (problem,) = await sync.problems()
    assert "Resource not accessible" in problem and "GITHUB_TOKEN" in problem
    await sync.poll()
    assert (state(github), await sync.problems()) == ((1, "closed"), [])


async def test_a_note_is_posted_as_text_and_without_secrets(sync, github, card):
    await finish(sync, card, f"{HOSTILE} {TOKEN}")
    await sync.poll()
    (posted,) = github.ours(1)
    blocks = [token for token in MarkdownIt().parse(posted) if "everyone" in token.content or "Big" in token.content]
    assert [token.type for token in blocks] == ["code_block"] and TOKEN not in posted


@pytest.mark.parametrize("quoted", [code_block, code_span])
def test_quoted_text_is_code_and_holds_nothing_that_github_or_a_bot_obeys(quoted):
    text = quoted(HOSTILE)
    assert not re.search(r"@\w|(#|GH-|issues/)\d|^/|^<!--", text, re.MULTILINE)
    assert re.fullmatch(r"<(p|pre)><code>[^<]+</code></(p|pre)>\n", MarkdownIt().render(text))
