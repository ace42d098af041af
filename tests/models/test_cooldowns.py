"""An agent that cannot work waits, tries again with one run, and costs a bounded number of starts."""

import asyncio
from contextlib import aclosing
from datetime import timedelta

import pytest

from tests.support.world import DOING, DONE
from wakeboard.models.agents.commands import delete_agent, rename_agent, resume_agent, update_agent
from wakeboard.models.agents.queries import cooldown_of, find_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.records.session import SessionStatus
from wakeboard.models.refusals import CoolingDown
from wakeboard.models.schedules.commands import create_schedule, fire_schedule
from wakeboard.models.sessions.announcing import follow_queue
from wakeboard.models.sessions.commands import create_session, heartbeat


async def cooldown(world, name="ann"):
    return await cooldown_of(world.store, world.admin, await find_agent(world.store, world.admin, name))


async def queued(world, agent="ann"):
    return await world.sessions(agent, status=[SessionStatus.QUEUED])


async def fail_next(world, stop_reason, agent="ann", **later):
    await world.sweep(**later)
    (session,) = await queued(world, agent)
    return await world.end(await world.start(session.id), stop_reason)


@pytest.mark.parametrize(
    "reason", ["rate_limited", "not_logged_in", "program_not_found", "cannot_start", "board_unreachable"]
)
async def test_the_card_waits_and_starts_again_without_using_a_wake(world, reason):
    await configure_board(world.store, world.admin, max_wakes=1)
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    await world.move(card, DOING, by=run)
    until = world.now + timedelta(hours=2)
    await world.end(run, reason, retry_at=until)
    await world.sweep(minutes=119)
    waiting = await world.waiting(card)
    assert (waiting.reason, waiting.until, (await cooldown(world)).reason) == ("COOLDOWN", until, reason)
    assert await queued(world) == []
    await world.sweep(minutes=1)
    assert (await world.session((await world.wake(card)).id)).wake_reason == "COOLDOWN"


async def test_the_back_off_doubles_and_each_probe_is_on_another_card(world):
    cards = [await world.create(assignee="ann", priority=-number) for number in range(3)]
    waits, tried = [0], []
    for _ in range(9):
        tried.append((await fail_next(world, "rate_limited", seconds=waits[-1])).card_id)
        waits.append(((await cooldown(world)).until - world.now).total_seconds())
    assert waits[1:] == [10, 20, 40, 80, 160, 320, 640, 900, 900]
    assert tried == [card.id for card in cards] * 3


@pytest.mark.parametrize("proof", ["usage", "completion"])
async def test_other_sessions_follow_the_probe_once_it_has_shown_that_it_works(world, proof):
    await world.end(await world.run("ann"), "rate_limited")
    first, second = [await create_session(world.store, world.admin, agent="ann", message="Go") for _ in range(2)]
    of_bob = await create_session(world.store, world.admin, agent="bob", message="Go")
    async with aclosing(follow_queue(world.store, world.admin, None)) as queue, asyncio.timeout(60):
        assert (await anext(queue)).id == of_bob.id
        with pytest.raises(CoolingDown):
            await world.start(first.id)
        await world.sweep(seconds=10)
        assert [(await anext(queue)).id for _ in range(2)] == [first.id, second.id]
        probe = await world.start(first.id)
        with pytest.raises(CoolingDown, match=probe.id):
            await world.start(second.id)
        if proof == "usage":
            await heartbeat(world.store, world.admin, session_id=probe.id, usage={"tokens": 1})
        else:
            await world.end(probe)
        assert (await anext(queue)).id == second.id
    await world.start(second.id)


async def test_a_run_from_before_neither_lengthens_nor_ends_the_wait(world):
    runs = [await world.run("ann") for _ in range(3)]
    for run, reason in zip(runs, ["rate_limited", "rate_limited", "end_turn"], strict=True):
        await world.end(run, reason)
    assert (await cooldown(world)).until == world.now + timedelta(seconds=10)


async def test_delegating_is_refused_with_the_time_until_the_agent_is_resumed(world):
    lead = await world.run("lead")
    await world.end(await world.run("ann"), "rate_limited", retry_at=world.now + timedelta(days=400))
    with pytest.raises(CoolingDown) as refused:
        await world.run("ann", parent_id=lead.id)
    assert refused.value.until == world.now + timedelta(days=8)
    await resume_agent(world.store, world.admin, name="ann")
    assert await cooldown(world) is None
    await world.run("ann", parent_id=lead.id)


async def test_five_failed_cards_in_a_row_start_a_cooldown(world):
    cards = [await world.create(assignee="ann") for _ in range(6)]
    for _ in range(5):
        assert await cooldown(world) is None
        await fail_next(world, "exit_1")
    assert (await cooldown(world)).reason == "repeated_failures"
    assert [(await world.waiting(card)).reason for card in cards] == ["PARKED"] * 5 + ["COOLDOWN"]


async def test_a_cooldown_follows_its_agent_and_goes_with_it(world):
    await world.end(await world.run("ann"), "rate_limited")
    await world.hire("rival", board=True, roster=["ann"])
    await rename_agent(world.store, world.admin, name="ann", new_name="anna")
    assert (await cooldown(world, "anna")).reason == "rate_limited"
    await update_agent(world.store, world.admin, name="rival", roster=[])
    await delete_agent(world.store, world.admin, name="anna")
    await world.hire("anna")
    assert await cooldown(world, "anna") is None


async def test_a_digest_is_not_lost_however_often_it_meets_the_limit(world):
    card = await world.create(status=DONE, body="Done")
    for _ in range(8):
        await fail_next(world, "rate_limited", "lead", minutes=15)
    await world.sweep(minutes=15)
    assert card.id in (await queued(world, "lead"))[0].message


@pytest.mark.parametrize("seated", [True, False])
async def test_a_scheduled_run_is_repeated_after_the_cooldown(world, seated):
    await update_agent(world.store, world.admin, name="lead", ceo=seated)
    schedule = await create_schedule(world.store, world.admin, agent="ann", cron="0 0 1 1 *", prompt="Tidy")
    await fire_schedule(world.store, world.admin, schedule_id=schedule.id)
    await fail_next(world, "rate_limited")
    again = await fail_next(world, "end_turn", seconds=10)
    assert (again.cause, again.message.startswith("Tidy")) == ("SCHEDULE", True)


async def test_a_model_that_fails_for_ever_costs_four_starts_a_card(world):
    await update_agent(world.store, world.admin, name="ann", retries=3)
    cards = [await world.create(assignee="ann") for _ in range(3)]
    for _ in range(12):
        await fail_next(world, "model_error", minutes=15)
    await world.sweep(days=1)
    assert await queued(world) == []
    assert [(await world.waiting(card)).park_reason for card in cards] == ["RETRIES_USED"] * 3


async def test_a_limit_that_never_ends_costs_at_most_775_starts(world):
    cards = [await world.create(assignee="ann") for _ in range(5)]
    starts, began = 0, world.now
    await world.sweep()
    while (sessions := await queued(world)) and starts < 1_000:
        await world.end(sessions[0], "rate_limited")
        starts += 1
        world.now = (await world.board()).cooldowns["ann"].until
        await world.sweep()
    assert 770 <= starts <= 775 and world.now - began >= timedelta(days=8)
    assert [(await world.waiting(card)).park_reason for card in cards] == ["COOLDOWN_LIMIT"] * 5


async def test_a_child_that_was_queued_before_the_cooldown_does_not_keep_its_parent_waiting(world):
    busy, parent, gone = await world.run("ann"), await world.run("lead"), await world.run("lead")
    awaited, orphan = [await create_session(world.store, by, agent="ann", message="Go") for by in (parent, gone)]
    of_bob = await create_session(world.store, parent, agent="bob", message="Go")
    await world.end(gone)
    await world.end(busy, "rate_limited", retry_at=world.now + timedelta(hours=5))

    awaited = await world.session(awaited.id)
    assert (awaited.status, awaited.stop_reason) == ("CANCELLED", "cooling_down")
    assert "17:00" in awaited.result
    assert [each.id for each in (*await queued(world), *await queued(world, "bob"))] == [orphan.id, of_bob.id]
    assert (await world.session(parent.id)).live
