import asyncio
from datetime import timedelta

import pytest

from tests.support.world import BLOCKED, DOING, DONE, TODO
from wakeboard.models.agents.commands import delete_agent, update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards.queries import find_card
from wakeboard.models.errors import Forbidden
from wakeboard.models.records.card import Outcome
from wakeboard.models.refusals import InvalidInput, WakeLimit
from wakeboard.models.schedules import commands
from wakeboard.models.schedules.queries import list_schedules


async def create(world, **fields):
    fields = {"agent": "ann", "cron": "0 9 * * *", "prompt": "\n Sort the inbox\r\nand tidy up."} | fields
    return await commands.create_schedule(world.store, world.admin, **fields)


def fire(world, schedule):
    return commands.fire_schedule(world.store, world.admin, schedule_id=schedule.id)


def update(world, schedule, **fields):
    return commands.update_schedule(world.store, world.admin, schedule_id=schedule.id, **fields)


def delete(world, schedule):
    return commands.delete_schedule(world.store, world.admin, schedule_id=schedule.id)


def card_of(world, schedule):
    return find_card(world.store, world.admin, schedule.card_id)


async def run_once(world, schedule):
    return await world.start((await fire(world, schedule)).last_session_id)


async def test_the_sweep_never_wakes_a_standing_card(world):
    card = await card_of(world, await create(world))
    await world.sweep()
    assert (card.title, card.status, card.assignee) == ("Recurring: Sort the inbox", TODO, "ann")
    assert (await world.waiting(card)).reason == "SCHEDULE"
    assert await world.sessions() == []


async def test_a_fire_claims_the_card_before_its_session_starts(world):
    schedule = await fire(world, await create(world))
    card, (session,) = await card_of(world, schedule), await world.sessions()
    assert (card.status, card.session_id, session.card_id) == (DOING, session.id, card.id)
    assert (session.cause, session.status) == ("SCHEDULE", "QUEUED")
    assert session.message.startswith(schedule.prompt) and card.id in session.message
    assert session.id in (await world.comments(card))[0].body


async def test_after_a_first_fire_ends_parked_the_second_reuses_the_card_and_starts_once(world):
    schedule = await create(world)
    await world.end(await run_once(world, schedule), "crashed")
    assert (await card_of(world, schedule)).parked

    again = await fire(world, schedule)
    await world.sweep()
    card = await card_of(world, again)
    assert (card.id, card.status, card.parked) == (schedule.card_id, DOING, False)
    assert [session.status for session in await world.sessions("ann")] == ["FAILED", "QUEUED"]


async def test_fires_reopen_a_done_card_past_the_wake_limit_and_keep_its_note(world):
    schedule = await create(world)
    card = await card_of(world, schedule)
    for number in range(8):
        run = await run_once(world, schedule)
        reopened = await world.move(card, DOING, by=run)
        assert (reopened.note, reopened.outcome) == (f"Run {number - 1}" if number else None, None)
        await world.move(card, DONE, f"Run {number}", by=run)
        await world.end(run)
    assert (await world.board()).counts.done == 1


async def test_an_owner_cannot_wake_itself_for_ever_by_leaving_a_standing_card_open(world):
    schedule = await create(world, agent="lead")
    card = await card_of(world, schedule)
    for _ in range(2):  # Each fire refills the allowance.
        await world.end(await run_once(world, schedule))
        claims = 0
        with pytest.raises(WakeLimit):
            while claims < 10:
                await world.sweep(minutes=1)
                (digest,) = await world.sessions("lead", status=["QUEUED"])
                run = await world.start(digest.id)
                await world.move(card, DOING, by=run)
                await world.end(run)
                claims += 1
        await world.end(run)
        await world.sweep(minutes=5)
        assert (claims, await world.sessions(status=["QUEUED"])) == (5, [])


async def test_agents_can_revive_a_standing_card_any_number_of_times(world):
    card, lead = await card_of(world, await create(world)), await world.run("lead")
    for _ in range(8):
        await world.move(card, BLOCKED, by=lead)
        assert (await world.move(card, TODO, by=lead)).status is TODO


async def test_a_fire_drops_the_blockers_of_an_earlier_run(world):
    schedule = await create(world)
    card = await world.wait_on(await card_of(world, schedule), await world.create())
    assert (await world.move(card, DONE, "Sorted", by=await run_once(world, schedule))).status is DONE


async def test_a_fire_while_a_session_holds_the_card_starts_nothing_and_says_so(world):
    schedule = await create(world)
    fired = await asyncio.gather(*(fire(world, schedule) for _ in range(5)))
    (session,) = await world.sessions()
    assert sum(each.skipped_because is None for each in fired) == 1
    comments = await world.comments(await card_of(world, schedule))
    assert sum(f"started nothing. Session {session.id}" in comment.body for comment in comments) == 4


async def test_a_standing_card_and_another_never_keep_each_other_from_a_claim(world):
    schedule, other = await create(world), await world.create(assignee="ann")
    working = await world.wake(other)
    await world.move(other, DOING, by=working)
    await run_once(world, schedule)
    await world.move(other, DONE, "Done", by=working)
    assert (await world.move(await world.create(), DOING, by=working)).status is DOING
    assert (await card_of(world, schedule)).status is DOING


async def test_a_key_makes_create_repeatable_and_updating(world):
    first, *repeats = await asyncio.gather(*(create(world, key="inbox") for _ in range(10)))
    assert repeats == [first] * 9
    assert len(await world.events()) == 1

    world.now += timedelta(days=2)
    assert (await create(world, key="inbox")).next_fire_at == first.next_fire_at  # The fire that is due stays due.
    changed = await create(world, key="inbox", agent="BOB", prompt="Read the news", cron="0 10 * * *")
    card = await card_of(world, changed)
    assert (changed.id, card.id, changed.next_fire_at.hour) == (first.id, first.card_id, 10)
    assert (card.title, card.body, card.assignee) == ("Recurring: Read the news", "Read the news", "bob")
    assert (await list_schedules(world.store, world.admin, agent="ann")).nodes == []
    assert (await list_schedules(world.store, world.admin, agent="Bob")).nodes == [changed]


async def test_a_paused_schedule_fires_only_by_hand_and_makes_up_for_nothing(world):
    schedule = await create(world, key="inbox")
    assert (await update(world, schedule, paused=True)).next_fire_at is None
    assert (await create(world, key="inbox")).paused
    assert (await fire(world, schedule)).last_session_id
    world.now += timedelta(days=3)
    assert (await update(world, schedule, paused=False)).next_fire_at > world.now


async def test_a_paused_board_starts_nothing(world):
    schedule = await create(world)
    await configure_board(world.store, world.admin, paused=True)
    assert (await fire(world, schedule)).skipped_because == "The board is paused."
    assert await world.sessions() == []


async def test_over_budget_the_first_fire_parks_the_card_and_later_ones_only_comment(world):
    await update_agent(world.store, world.admin, name="ann", budget={"tokens": 0})
    schedule = await fire(world, await create(world))
    card = await card_of(world, schedule)
    assert card.parked and "budget" in schedule.skipped_because
    await world.move(card, TODO)
    await fire(world, schedule)
    assert ((await world.card(card)).status, len(await world.comments(card))) == (TODO, 2)
    assert await world.sessions("ann") == []

    await update_agent(world.store, world.admin, name="ann", budget=None)
    assert (await fire(world, schedule)).skipped_because is None


async def test_the_card_follows_its_agent_to_another_seat_once_no_run_holds_it(world):
    schedule = await create(world)
    run = await run_once(world, schedule)
    editor = await world.hire("editor", board=True, roster=["ann"])
    assert run.id in (await fire(world, schedule)).skipped_because

    await world.end(run)
    moved = await fire(world, schedule)
    old, new = await card_of(world, schedule), await card_of(world, moved)
    assert (old.status, old.outcome) == (DONE, Outcome.CANCELLED)
    assert (new.board_id, new.status) == (editor.seat_id, DOING)
    assert (await world.session(moved.last_session_id)).board_id == editor.seat_id


async def test_without_a_seat_a_fire_starts_a_session_with_no_card(world):
    schedule = await create(world)
    await update_agent(world.store, world.admin, name="lead", ceo=False)
    fired = await fire(world, schedule)
    session = await world.session(fired.last_session_id)
    assert (fired.card_id, session.card_id, session.message) == (None, None, schedule.prompt)


async def test_deleting_closes_the_card_cancels_a_queued_run_and_frees_the_key(world):
    schedule = await fire(world, await create(world, key="inbox"))
    await delete(world, schedule)
    await world.sweep()
    assert (await card_of(world, schedule)).outcome is Outcome.CANCELLED
    assert [session.status for session in await world.sessions("ann")] == ["CANCELLED"]
    with pytest.raises(InvalidInput, match="no schedule"):
        await fire(world, schedule)
    assert (await create(world, key="inbox")).id != schedule.id


async def test_a_run_under_way_outlives_its_schedule(world):
    schedule = await create(world)
    run = await run_once(world, schedule)
    await delete(world, schedule)
    assert (await world.move(await card_of(world, schedule), DONE, "Sorted", by=run)).outcome is Outcome.COMPLETED


async def test_deleting_an_agent_deletes_its_schedules(world):
    idle, busy, others = await create(world), await create(world), await create(world, agent="bob")
    run = await run_once(world, busy)
    await delete_agent(world.store, world.admin, name="ann")
    assert (await list_schedules(world.store, world.admin)).nodes == [others]
    assert (await card_of(world, idle)).status is DONE
    assert (await card_of(world, busy)).parked
    assert (await world.session(run.id)).status == "CANCELLED"


async def test_schedules_are_for_keys_that_may_write(world):
    schedule = await create(world)
    for caller in (await world.run("lead"), await world.key("agents:read")):
        for command in (commands.fire_schedule, commands.update_schedule, commands.delete_schedule):
            with pytest.raises(Forbidden):
                await command(world.store, caller, schedule_id=schedule.id)
        with pytest.raises(Forbidden):
            await commands.create_schedule(world.store, caller, agent="ann", cron="* * * * *", prompt="Go")
