"""Real workers that are killed in the middle of a poll repeat nothing and lose nothing."""

import signal

import pytest

from tests.support import new_org
from tests.support.github import TOKEN, Trouble
from tests.support.github.syncing import cards_of, said_on
from tests.support.waiting import eventually
from wakeboard.client import accepted


@pytest.fixture
async def org(start_server):
    """With a short lease, since each worker waits for that of the one before it."""
    return await new_org(start_server(lease_seconds=2))


async def test_each_issue_has_one_card_and_each_result_one_comment(crew, github):
    async def kill_a_worker_at(request):
        """GitHub carries the request out, and the worker never hears of it."""
        worker = await crew.start_worker(GITHUB_TOKEN=TOKEN)
        github.troubles = [Trouble(None, request, carried_out=True, then=worker.kill)]
        assert await eventually(worker.poll) == -signal.SIGKILL

    await crew.apply(github=github.table(poll=1))
    for title in ("One", "Two"):
        github.comment(github.open_issue(title), "A detail")
    await kill_a_worker_at("GET issues/2/comments")
    (first,) = await cards_of(crew.client)

    accepted(await crew.client.board.finish(first.id, "Finished"))
    await kill_a_worker_at("POST issues/1/comments")
    assert (len(github.ours(1)), github.issues[1]["state"]) == (1, "open")

    await crew.start_worker(GITHUB_TOKEN=TOKEN)
    await eventually(lambda: github.issues[1]["state"] == "closed")
    cards = await cards_of(crew.client)
    assert [(card.title, await said_on(crew.client, card)) for card in cards] == [("One", []), ("Two", [])]
    assert len(github.ours(1)) == 1
