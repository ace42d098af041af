import asyncio

import pytest

from tests.support.world import DOING, DONE, every
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards.commands import cancel_card
from wakeboard.models.cards.queries import list_children
from wakeboard.models.records.card import Outcome
from wakeboard.models.refusals import AlreadyResolved, CardLimit, InvalidInput, NotAllowed
from wakeboard.models.schedules.commands import create_schedule, fire_schedule


async def cancel_all(world, card, by=None):
    return await cancel_card(world.store, by or world.admin, card_id=card.id, reason="Dropped", with_children=True)


async def limit(world, cards):
    await configure_board(world.store, world.admin, max_cards=cards)


async def test_a_runs_cards_go_below_the_card_that_it_was_woken_on(world):
    goal, other = await world.create(assignee="lead"), await world.create()
    lead = await world.wake(goal)
    own = await world.create("Own", by=lead)
    delegated = await world.create("Delegated", by=await world.run("ann", parent_id=lead.id))
    assert (await world.create("Elsewhere", by=lead, parent_id=other.id)).parent_id == other.id
    children = await every(lambda **page: list_children(world.store, world.admin, goal, **page), first=1)
    assert [child.id for child in children] == [own.id, delegated.id]


async def test_a_run_that_was_not_started_for_a_card_of_this_board_makes_top_level_cards(world):
    by_hand = await world.run("bob")
    await world.create("Claimed", by=by_hand, status=DOING)
    assert (await world.create("Next", by=by_hand)).parent_id is None
    await world.hire("ops", board=True)
    await world.hire("boss", roster=["ops"])
    boss = await world.wake(await world.create(assignee="boss"))
    assert (await world.create(by=await world.run("ops", parent_id=boss.id))).parent_id is None


async def test_a_session_creates_500_cards_by_default_and_repeats_count_once(world):
    run = await world.run("ann")
    made = await asyncio.gather(*[world.create(f"Card {n}", by=run) for n in range(505)], return_exceptions=True)
    assert sum(isinstance(each, CardLimit) for each in made) == 5
    assert (await world.create("Card 0", by=run)).id == made[0].id
    await limit(world, 501)
    await world.create("One more", by=run)
    with pytest.raises(InvalidInput):
        await limit(world, 0)


async def test_cards_that_create_cards_stop_at_the_limit_of_their_top_level_card(world):
    await limit(world, 3)
    card = top = await world.create(assignee="ann")
    await world.create("A key's card is not counted", parent_id=top.id)
    for _ in range(3):
        run = await world.wake(card)
        parent, card = card, await world.create(by=run, assignee="ann")
        await world.move(parent, DONE, "Passed on", by=run)
        await world.end(run)
    run = await world.wake(card)
    with pytest.raises(CardLimit, match=top.id):
        await world.create(by=run)
    await world.create("Nor is it refused", parent_id=card.id)


async def test_each_fire_of_a_schedule_has_a_fresh_limit(world):
    await limit(world, 1)
    schedule = await create_schedule(world.store, world.admin, agent="ann", cron="0 9 * * *", prompt="Triage")
    for _ in range(2):
        fired = await fire_schedule(world.store, world.admin, schedule_id=schedule.id)
        run = await world.start(fired.last_session_id)
        assert (await world.create(by=run)).parent_id == fired.card_id
        await world.end(run)


async def test_cancelling_with_children_ends_all_that_is_open_below_and_parks_none_of_it(world):
    goal = await world.create(assignee="lead")
    waiter = await world.create(parent_id=goal.id)
    finished = await world.create(parent_id=goal.id, status=DONE, body="Kept")
    running = await world.create(parent_id=finished.id, assignee="ann")
    follower = await world.create(parent_id=goal.id, blocked_by=[running.id])
    outside = await world.create(blocked_by=[running.id])
    await world.wait_on(waiter, running)
    await world.wait_on(goal, waiter, follower)
    run = await world.wake(running)
    with pytest.raises(NotAllowed):
        await cancel_all(world, goal, by=run)

    await cancel_all(world, goal)
    for card in (goal, waiter, running, follower):
        after = await world.card(card)
        assert (after.outcome, after.note, await world.comments(card)) == (Outcome.CANCELLED, "Dropped", [])
    assert (await world.card(finished)).note == "Kept"
    assert (await world.card(outside)).parked
    assert (await world.session(run.id)).stop_reason == "card_cancelled"
    assert (await world.board()).counts.done == 5


async def test_children_outlive_a_plain_cancel_and_can_be_cancelled_afterwards(world):
    await configure_board(world.store, world.admin, gates={"ceiling": ["**"], "reviewers": []})
    goal = await world.create()
    child = await world.create(parent_id=goal.id)
    await world.cancel(goal)
    assert (await world.card(child)).outcome is None
    assert (await cancel_all(world, goal)).note == "Not needed"
    assert (await world.card(child)).outcome is Outcome.CANCELLED
    with pytest.raises(AlreadyResolved):
        await cancel_all(world, goal)


async def test_a_child_that_is_created_in_the_same_transaction_is_cancelled_too(world):
    goal = await world.create()
    child, _ = await asyncio.gather(world.create(parent_id=goal.id), cancel_all(world, goal))
    assert child.number < (await world.board()).last_event
    assert (await world.card(child)).outcome is Outcome.CANCELLED


async def test_digests_cannot_go_on_creating_cards_until_work_comes_from_outside(world):
    async def finish_and_digest(card):
        await world.move(card, DONE, "Done")
        await world.sweep(minutes=2)
        return await world.start((await world.board()).digest.session_id)

    await limit(world, 3)
    card = await world.create()
    for _ in range(3):
        digest = await finish_and_digest(card)
        card = await world.create("Next", by=digest)
        await world.end(digest)
    digest = await finish_and_digest(card)
    with pytest.raises(CardLimit, match="3 top-level cards"):
        await world.create("Next", by=digest)
    await world.create("From a person")
    assert (await world.create("Next", by=digest)).parent_id is None
