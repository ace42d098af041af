"""Cards that start again by themselves: after an interruption, a spent budget, or a blocker."""

from datetime import timedelta

import pytest

from tests.support.world import BLOCKED, DOING, DONE, TODO
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.refusals import InvalidInput, SessionEnded, StillStopping, WakeLimit
from wakeboard.models.sessions.commands import heartbeat


async def card_with_retries(world, retries):
    await configure_board(world.store, world.admin, max_wakes=1)
    await update_agent(world.store, world.admin, name="ann", retries=retries, roster=["bob"])
    return await world.create(assignee="ann")


@pytest.mark.parametrize("reason", ["lease_expired", "worker_error", "stalled", "signal_9"])
async def test_an_interrupted_card_is_retried_with_back_off_and_then_parked(world, reason):
    card = await card_with_retries(world, 2)
    for seconds in (10, 20, None):
        run = await world.wake(card)
        await world.move(card, DOING, by=run)
        await world.end(run, reason)
        if seconds:
            await world.sweep(seconds=seconds - 1)
            waiting = await world.waiting(card)
            assert (waiting.reason, waiting.until) == ("RETRY", world.now + timedelta(seconds=1))
            await world.sweep(seconds=1)
    assert (await world.waiting(card)).park_reason == "RETRIES_USED"
    assert [session.wake_reason for session in await world.sessions("ann")] == ["ASSIGNED", "RETRY", "RETRY"]


@pytest.mark.parametrize(
    ("retries", "reason"), [(0, "worker_stopped"), (0, "model_error"), (3, "exit_1"), (3, "timeout"), (3, "end_turn")]
)
async def test_other_endings_park_the_card(world, retries, reason):
    card = await card_with_retries(world, retries)
    await world.end(await world.wake(card), reason)
    assert (await world.waiting(card)).park_reason == "RUN_ENDED"


async def test_a_clean_stop_restarts_the_card_at_once_but_not_for_ever(world):
    card = await card_with_retries(world, 1)
    for _ in range(21):
        await world.end(await world.wake(card), "worker_stopped")
    assert (await world.waiting(card)).reason == "RETRY"


async def test_a_retry_waits_for_the_old_runs_delegate_to_stop(world):
    card = await card_with_retries(world, 1)
    run = await world.wake(card)
    await world.run("bob", parent_id=run.id)
    await world.end(run, "worker_stopped")
    with pytest.raises(StillStopping):
        await world.wake(card)


async def test_assigning_a_card_skips_its_back_off(world):
    card = await card_with_retries(world, 1)
    await world.end(await world.wake(card), "stalled")
    await world.assign(card, "bob")
    assert (await world.session((await world.wake(card)).id)).wake_reason == "ASSIGNED"


@pytest.mark.parametrize("retries", [-1, 101])
async def test_retries_have_a_range(world, retries):
    with pytest.raises(InvalidInput):
        await update_agent(world.store, world.admin, name="ann", retries=retries)


@pytest.mark.parametrize("how", ["raised", "turned"])
async def test_a_card_that_ran_out_of_budget_returns_and_that_start_counts(world, how):
    await update_agent(world.store, world.admin, name="ann", budget={"tokens": 10})
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    with pytest.raises(SessionEnded):
        await heartbeat(world.store, world.admin, session_id=run.id, usage={"tokens": 20})
    await world.acknowledge(run)
    await update_agent(world.store, world.admin, name="ann", budget={"tokens": 15})
    assert (await world.waiting(card)).park_reason == "OVER_BUDGET"
    if how == "raised":
        await update_agent(world.store, world.admin, name="ann", budget={"tokens": 100})
    else:
        await world.sweep(hours=12)
    assert (await world.session((await world.wake(card)).id)).wake_reason == "BUDGET_RESTORED"
    assert (await world.card(card)).wakes_spent == 2


async def test_a_goal_waits_on_ten_times_as_many_parts_as_the_wake_limit(world):
    goal = await card_with_retries(world, 0)
    for _ in range(11):
        run, part = await world.wake(goal), await world.create()
        await world.wait_on(goal, part, by=run)
        await world.end(run)
        await world.move(part, DONE, "Done")
    await world.sweep()
    assert (await world.waiting(goal)).reason == "WAKE_LIMIT"
    with pytest.raises(WakeLimit):
        await world.assign(goal, "bob", by=await world.run("lead"))


async def test_a_card_waits_again_once_all_its_cancelled_blockers_are_reopened(world):
    blockers = [await world.create() for _ in range(2)]
    card, held = [await world.create(assignee="ann", blocked_by=[each.id for each in blockers]) for _ in range(2)]
    await world.edit(held, blocked_by=[], status=BLOCKED)
    await world.edit(held, blocked_by=[each.id for each in blockers], status=BLOCKED)
    for blocker in blockers:
        await world.cancel(blocker)
    for blocker, reason in zip(blockers, ["PARKED", "BLOCKERS"], strict=True):
        await world.edit(blocker, status=TODO)
        assert (await world.waiting(card)).reason == reason
    assert (await world.waiting(held)).park_reason == "BY_HAND"
