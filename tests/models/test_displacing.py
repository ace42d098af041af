"""A write that takes a card from its run stops that run, and the next run waits until it has stopped."""

import pytest

from tests.support.world import BLOCKED, DOING, DONE, TODO
from wakeboard.models.cards.waiting import WaitReason
from wakeboard.models.errors import Unauthenticated
from wakeboard.models.records.session import SessionStatus
from wakeboard.models.refusals import AlreadyClaimed, AlreadyResolved, StillStopping
from wakeboard.models.sessions.commands import cancel_session

WRITES = {
    "block": lambda world, card, by: world.move(card, BLOCKED, "Stop", by),
    "finish": lambda world, card, by: world.move(card, DONE, "Stop", by),
    "unassign": lambda world, card, by: world.assign(card, None, by),
    "reassign": lambda world, card, by: world.assign(card, "bob", by),
}
EDITS = [{"status": BLOCKED}, {"status": DONE, "note": "Stop"}, {"assignee": None}, {"assignee": "bob"}]


async def running(world, claimed=True):
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    if claimed:
        await world.move(card, DOING, by=run)
    return card, run


async def ending_of(world, run):
    session = await world.session(run.id)
    return session.status, session.stop_reason


STOPPED, GOES_ON = (SessionStatus.CANCELLED, "card_changed"), (SessionStatus.RUNNING, None)


@pytest.mark.parametrize("claimed", [True, False])
@pytest.mark.parametrize("write", WRITES)
async def test_another_keys_write_stops_the_run_and_the_next_one_waits(world, write, claimed):
    card, run = await running(world, claimed)
    written = await WRITES[write](world, card, await world.key("agents:read", "agents:write"))
    assert await ending_of(world, run) == STOPPED
    assert written == await world.card(card)
    assert await world.comments(card) == []  # The run's end does not park the card as well.
    with pytest.raises(Unauthenticated):
        await world.move(card, BLOCKED, "Mine", by=run)

    await world.edit(card, status=TODO, assignee="bob")
    with pytest.raises(StillStopping):
        await world.wake(card)
    await world.acknowledge(run)
    assert (await world.wake(card)).agent == "bob"


@pytest.mark.parametrize("edit", [*EDITS, {"status": TODO}], ids=str)
async def test_an_edit_stops_the_run_even_from_the_key_that_started_it(world, edit):
    card, run = await running(world)
    await world.edit(card, **edit)
    assert await ending_of(world, run) == STOPPED


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("writer", ["its gateway", "itself"])
async def test_a_run_goes_on_after_a_write_that_is_made_for_it(world, write, writer):
    card, run = await running(world, claimed=False)
    await WRITES[write](world, card, run if writer == "itself" else world.admin)
    assert await ending_of(world, run) == GOES_ON


@pytest.mark.parametrize("ending", ["by itself", "cancelled"])
@pytest.mark.parametrize("writer", ["its gateway", "itself"])
async def test_the_successor_of_a_run_that_hands_its_card_on_waits_for_its_end(world, writer, ending):
    card, run = await running(world, claimed=False)
    await world.assign(card, "bob", run if writer == "itself" else world.admin)
    with pytest.raises(StillStopping):
        await world.wake(card)
    assert (await world.waiting(card)).reason is WaitReason.EARLIER_SESSION
    if ending == "by itself":
        await world.end(run)
    else:
        await cancel_session(world.store, world.admin, session_id=run.id)
        with pytest.raises(StillStopping):
            await world.wake(card)
        await world.acknowledge(run)
    assert (await world.wake(card)).agent == "bob"
    assert (await world.card(card)).stopping == {}


async def test_a_delegate_may_finish_its_parents_card(world):
    card = await world.create(assignee="lead")
    run = await world.wake(card)
    await world.move(card, DONE, "Done", by=await world.run("ann", parent_id=run.id))
    assert await ending_of(world, run) == GOES_ON


async def test_the_owners_release_stops_the_run_too(world):
    card, run = await running(world)
    await world.move(card, TODO, by=await world.run("lead"))
    assert await ending_of(world, run) == STOPPED


@pytest.mark.parametrize("claimed", [True, False])
async def test_an_edit_that_leaves_the_card_with_its_run_stops_nothing(world, claimed):
    card, run = await running(world, claimed)
    card = await world.edit(card, title="Better", assignee="ann", status=DOING if claimed else TODO)
    assert (card.session_id, await ending_of(world, run)) == (run.id, GOES_ON)


async def test_a_run_that_has_gone_on_to_another_card_is_left_alone(world):
    card, run = await running(world)
    await world.move(card, BLOCKED, by=run)
    await world.move(await world.create(), DOING, by=run)
    await world.edit(card, assignee="bob")
    assert await ending_of(world, run) == GOES_ON


@pytest.mark.parametrize("status", [DOING, DONE])
async def test_only_a_key_gives_a_doing_or_done_card_to_another_agent(world, status):
    card, run = await running(world)
    await world.move(card, status, "A note", by=run)
    refusal = AlreadyClaimed if status is DOING else AlreadyResolved
    with pytest.raises(refusal):
        await world.assign(card, "bob", by=await world.run("lead"))
    with pytest.raises(refusal):
        await world.assign(card, " Ann")
    card = await world.assign(card, "bob")
    assert (card.status, card.assignee, await ending_of(world, run)) == (TODO, "bob", STOPPED)
    await world.acknowledge(run)
    assert (await world.wake(card)).agent == "bob"


@pytest.mark.parametrize("how", ["added", "edited", "reopened"])
async def test_a_new_blocker_lets_a_running_card_wait(world, how):
    blocker = await world.create(status=DONE if how == "reopened" else TODO, body="Brief")
    card = await world.create(assignee="ann", blocked_by=[blocker.id] if how == "reopened" else [])
    run = await world.wake(card)
    await world.move(card, DOING, by=run)
    if how == "added":
        await world.wait_on(card, blocker, by=await world.key("agents:write"))
    elif how == "edited":
        await world.edit(card, blocked_by=[blocker.id])
    else:
        await world.edit(blocker, status=TODO)
    assert await ending_of(world, run) == STOPPED
    await world.acknowledge(run)
    assert (await world.waiting(card)).reason is WaitReason.BLOCKERS
    await world.move(blocker, DONE, "Done")
    assert (await world.wake(card)).agent == "ann"


async def test_a_card_that_its_run_could_not_finish_for_a_blocker_waits_and_is_not_parked(world):
    card, run = await running(world)
    await world.edit(card, status=DOING, blocked_by=[(await world.create()).id])
    await world.end(run)
    assert (await world.waiting(card)).reason is WaitReason.BLOCKERS
