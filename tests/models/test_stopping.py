"""When the server ends a running session, the card's next run waits until that one has stopped."""

import asyncio
from contextlib import aclosing

import pytest

from tests.support.world import DOING, TODO
from wakeboard.models.agents.commands import delete_agent, update_agent
from wakeboard.models.cards.waiting import WaitReason
from wakeboard.models.privacy.erasure import erase_subject
from wakeboard.models.refusals import SessionEnded, StillStopping
from wakeboard.models.schedules.commands import create_schedule, fire_schedule
from wakeboard.models.sessions.announcing import follow_queue
from wakeboard.models.sessions.commands import cancel_session, create_session, heartbeat
from wakeboard.models.sessions.queries import find_session
from wakeboard.models.transfer.lines import card_without_run_state


async def cancel(world, run):
    await cancel_session(world.store, world.admin, session_id=run.id)


async def cancel_the_run(world, card, parent, run):
    await cancel(world, run)


async def cancel_its_parent(world, card, parent, run):
    await cancel(world, parent)


async def fail_its_parent(world, card, parent, run):
    await world.end(parent, "exit_1")


async def cancel_the_card(world, card, parent, run):
    await world.cancel(card)


async def overspend(world, card, parent, run):
    await update_agent(world.store, world.admin, name="ann", budget={"tokens": 10})
    with pytest.raises(SessionEnded):
        await heartbeat(world.store, run, session_id=run.id, usage={"tokens": 11})


async def erase(world, card, parent, run):
    await erase_subject(world.store, world.admin, subject="someone")


async def delete_its_agent(world, card, parent, run):
    await delete_agent(world.store, world.admin, name="ann")


@pytest.mark.parametrize(
    "stop", [cancel_the_run, cancel_its_parent, fail_its_parent, cancel_the_card, overspend, erase, delete_its_agent]
)
async def test_the_next_session_is_queued_at_once_and_starts_when_the_gateway_says_so(world, stop):
    card, parent = await world.create(), await world.run("lead", subject="someone")
    run = await world.run("ann", parent_id=parent.id)
    await world.move(card, DOING, by=run)
    await stop(world, card, parent, run)
    stopped_by = None if stop in (fail_its_parent, overspend) else world.admin.name
    assert (await find_session(world.store, world.admin, run.id)).stopped_by == stopped_by
    await world.edit(card, status=TODO, assignee="bob")
    with pytest.raises(StillStopping, match=run.id):
        await world.wake(card)
    waiting, version = await world.waiting(card), (await world.board()).last_event
    assert (waiting.reason, run.id in waiting.message) == (WaitReason.EARLIER_SESSION, True)

    await world.acknowledge(run)
    assert (await world.waiting(card)).reason is WaitReason.GATEWAY
    assert [(event.card_id, event.reason) for event in (await world.events())[version:]] == [(card.id, "stopped")]
    assert (await world.wake(card)).agent == "bob"


async def test_gateways_hear_of_the_next_session_only_when_it_can_start(world):
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    await cancel(world, run)
    await world.assign(card, "ann")
    await world.sweep()
    later = await create_session(world.store, world.admin, agent="ann", message="Something else")
    async with aclosing(follow_queue(world.store, world.admin, ["ann"])) as queue, asyncio.timeout(30):
        assert (await anext(queue)).id == later.id
        await world.acknowledge(run)
        assert (await anext(queue)).id == (await world.card(card)).woken_session_id


async def test_a_session_that_was_announced_and_then_refused_is_announced_again(world):
    card = await world.create()
    run = await world.run("bob")  # One that was woken on the card would hold its successor back from the start.
    await world.move(card, DOING, by=run)
    await world.move(card, TODO, by=run)
    await world.assign(card, "ann", by=run)
    await world.sweep()
    async with aclosing(follow_queue(world.store, world.admin, ["ann"])) as queue, asyncio.timeout(30):
        successor = await anext(queue)
        await cancel(world, run)
        with pytest.raises(StillStopping):
            await world.start(successor.id)
        await world.acknowledge(run)
        assert (await anext(queue)).id == successor.id


async def test_it_waits_for_a_delegate_on_another_board_too(world):
    await world.hire("far", board=True)
    await update_agent(world.store, world.admin, name="ann", roster=["far"])
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    child = await world.run("far", parent_id=run.id)
    await cancel(world, run)
    await world.assign(card, "ann")
    await world.acknowledge(run)
    with pytest.raises(StillStopping, match=child.id):
        await world.wake(card)
    await world.acknowledge(child)
    await world.wake(card)


async def test_a_child_does_not_wait_for_its_cancelled_sibling(world):
    run = await world.wake(await world.create(assignee="lead"))
    await cancel(world, await world.run("ann", parent_id=run.id))
    assert (await world.run("bob", parent_id=run.id)).agent == "bob"


async def test_a_fire_is_not_lost_but_waits(world):
    schedule = await create_schedule(world.store, world.admin, agent="ann", cron="0 0 * * *", prompt="Tidy")

    async def fire():
        return (await fire_schedule(world.store, world.admin, schedule_id=schedule.id)).last_session_id

    run = await world.start(await fire())
    await cancel(world, run)
    second = await fire()
    with pytest.raises(StillStopping):
        await world.start(second)
    await world.acknowledge(run)
    assert (await world.start(second)).id == second


async def test_the_agents_other_cards_do_not_wait(world):
    first, second = [await world.create(assignee="ann") for _ in range(2)]
    await cancel(world, await world.wake(first))
    assert (await world.wake(second)).agent == "ann"


async def test_a_session_that_never_started_holds_nothing_back(world):
    card = await world.create(assignee="ann")
    await world.sweep()
    await cancel_session(world.store, world.admin, session_id=(await world.card(card)).woken_session_id)
    await world.assign(card, "bob")
    assert (await world.wake(card)).agent == "bob"


async def test_a_transferred_card_waits_for_no_run(world):
    card = await world.create(assignee="ann")
    await cancel(world, await world.wake(card))
    card = await world.card(card)
    assert (len(card.stopping), card_without_run_state(card).stopping) == (1, {})


async def test_a_follower_of_the_queue_loads_only_a_few_sessions_ahead(world):
    """It holds them for as long as its client does not read. So one that is cancelled further on never comes."""
    queued = [await create_session(world.store, world.admin, agent="ann", message="Go") for _ in range(25)]
    queued.sort(key=lambda session: session.id)
    async with aclosing(follow_queue(world.store, world.admin, ["ann"])) as queue, asyncio.timeout(30):
        assert (await anext(queue)).id == queued.pop(0).id
        await cancel(world, queued.pop(15))
        assert [(await anext(queue)).id for _ in queued] == [session.id for session in queued]
