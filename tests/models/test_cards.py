"""The guarded writes and the operator's edit."""

import asyncio

import pytest

from tests.support.world import BLOCKED, DOING, DONE, TODO, every
from wakeboard.models import refusals as no
from wakeboard.models.agents.commands import delete_agent
from wakeboard.models.cards.commands import create_card
from wakeboard.models.cards.queries import cards_affected, list_cards
from wakeboard.models.errors import Forbidden
from wakeboard.models.records.card import Outcome


async def test_a_repeated_create_returns_the_card_as_it_stands(world):
    ann = await world.run("ann")
    first, created = await create_card(world.store, ann, title="Plan")
    await world.assign(first, "bob")
    again, created_again = await create_card(world.store, ann, title="Plan", assignee="nobody")
    assert (created, created_again, again.id, again.assignee) == (True, False, first.id, "bob")
    assert (await world.create("Plan", await world.run("ann"))).id != first.id
    assert (await world.create("Plan")).id != (await world.create("Plan")).id


async def test_creating_as_doing_claims_under_the_guards(world):
    ann = await world.run("ann")
    card = await world.create("One", ann, status=DOING)
    assert (card.assignee, card.session_id, await world.waiting(card)) == ("ann", ann.id, None)
    with pytest.raises(no.AlreadyWorking):
        await world.create("Two", ann, status=DOING)
    with pytest.raises(no.AlreadyClaimed):
        await world.create("Three", ann, status=DOING, assignee="bob")
    assert (await world.board()).counts.doing == 1


async def test_creating_as_done_keeps_the_body_as_the_note(world):
    with pytest.raises(no.MissingNote):
        await world.create(status=DONE, body=" ")
    card = await world.create(status=DONE, body="Did it")
    assert (card.note, card.outcome, card.completed_at) == ("Did it", Outcome.COMPLETED, world.now)


async def test_a_note_never_touches_the_brief_and_a_blank_one_erases_nothing(world):
    ann = await world.run("ann")
    card = await world.create(body="Brief")
    await world.move(card, DOING, by=ann)
    await world.move(card, DOING, "Halfway", ann)
    card = await world.move(card, DONE, "  ", ann)
    assert (card.body, card.note) == ("Brief", "Halfway")


async def test_only_the_claiming_session_moves_a_doing_card_but_the_owner_may_release_it(world):
    first, second, lead = await world.run("ann"), await world.run("ann"), await world.run("lead")
    card = await world.move(await world.create(), DOING, by=first)
    for caller, status in [(second, DOING), (second, TODO), (await world.run("bob"), BLOCKED), (lead, DONE)]:
        with pytest.raises(no.AlreadyClaimed) as refusal:
            await world.move(card, status, "Mine", caller)
        assert refusal.value.holder == "ann"
    assert await world.card(card) == card
    assert (await world.move(card, TODO, by=lead)).session_id is None


async def test_a_key_acts_as_the_assignee(world):
    card = await world.create()
    with pytest.raises(no.MissingAssignee):
        await world.move(card, DOING)
    await world.assign(card, " ANN ")
    await world.sweep()
    card = await world.move(card, DOING)
    assert (card.assignee, (await world.waiting(card)).reason) == ("ann", "NO_SESSION")
    assert (await world.session(card.woken_session_id)).status == "CANCELLED"
    with pytest.raises(no.AlreadyWorking):
        await world.move(await world.create(assignee="ann"), DOING)


async def test_refusals_come_in_their_order(world):
    ann = await world.run("ann")
    blocker = await world.move(await world.create(), DOING, by=ann)
    with pytest.raises(no.AlreadyClaimed):
        await world.move(await world.create(assignee="bob", blocked_by=[blocker.id]), DOING, by=ann)
    waiting = await world.create(blocked_by=[blocker.id])
    for status in (TODO, DOING, DONE):
        with pytest.raises(no.Blocked):
            await world.move(waiting, status, by=ann)
    with pytest.raises(no.UnknownMember):
        await world.assign(blocker, "nobody", by=await world.run("lead"))
    await world.move(blocker, DONE, "Done", ann)
    with pytest.raises(no.AlreadyResolved):
        await world.assign(blocker, "nobody", by=await world.run("lead"))
    with pytest.raises(no.UnknownCard):
        await world.create(assignee="nobody", blocked_by=["crd_0"])


async def test_the_last_blocker_heals_a_waiting_card_in_its_own_transaction(world):
    one, two = await world.create(), await world.create()
    card = await world.create(blocked_by=[one.id, two.id])
    await world.move(one, DONE, "Done")
    assert (await world.card(card)).blocked_by == (two.id,)
    await world.move(two, DONE, "Done")
    *_, finished, healed = await world.events()
    assert (healed.kind, healed.reason, healed.actor_id, healed.snapshot.status) == ("MOVED", "healed", "system", TODO)
    assert [other.id for other in await cards_affected(world.store, finished, None)] == [card.id]


async def test_a_card_parked_by_a_cancelled_blocker_does_not_heal(world):
    one, two = await world.create(), await world.create()
    card = await world.create(blocked_by=[one.id, two.id], assignee="ann")
    await world.cancel(one)
    await world.move(two, DONE, "Done")
    assert (await world.waiting(card)).reason == "PARKED"
    assert (await world.assign(card, "ann")).status is TODO


async def test_naming_what_a_parked_card_waits_for_lets_it_heal(world):
    card, blocker = await world.create(status=BLOCKED), await world.create()
    assert not (await world.wait_on(card, blocker)).parked
    await world.move(blocker, DONE, "Done")
    assert (await world.card(card)).status is TODO


async def test_of_two_halves_of_a_cycle_one_wins(world):
    a, b, c = [await world.create() for _ in range(3)]
    await world.wait_on(b, c)
    results = await asyncio.gather(world.wait_on(a, b), world.wait_on(c, a), return_exceptions=True)
    (cycle,) = [result for result in results if isinstance(result, no.DependencyCycle)]
    assert cycle.path in ([c.id, a.id, b.id, c.id], [a.id, b.id, c.id, a.id])
    with pytest.raises(no.DependencyCycle) as refusal:
        await world.edit(b, blocked_by=[b.id])
    assert refusal.value.path == [b.id, b.id]


async def test_who_may_add_blockers_cancel_and_edit(world):
    bob = await world.run("bob")
    card, other = await world.create(assignee="ann"), await world.create()
    with pytest.raises(no.NotAllowed):
        await world.wait_on(card, other, by=bob)
    with pytest.raises(no.NotAllowed):
        await world.cancel(card, bob)
    run = await world.wake(card)
    assert (await world.cancel(card, await world.run("lead"))).outcome is Outcome.CANCELLED
    assert (await world.session(run.id)).status == "CANCELLED"
    with pytest.raises(Forbidden):
        await world.create(by=await world.key("agents:read"))


async def test_an_edit_settles_the_status_unless_it_names_one(world):
    blocker, card = await world.create(), await world.create()
    assert (await world.edit(card, blocked_by=[blocker.id])).status is BLOCKED
    assert (await world.edit(card, blocked_by=[])).status is TODO
    assert (await world.edit(card, status=BLOCKED)).parked
    assert (await world.edit(card, assignee="ann")).status is TODO
    assert (await world.edit(card, status=DOING, blocked_by=[blocker.id])).status is DOING
    await world.move(blocker, DONE, "Done")
    assert (await world.edit(card, assignee="bob")).status is TODO


async def test_an_edit_leaves_the_card_sound(world):
    card = await world.create(assignee="bob")
    with pytest.raises(no.MissingNote):
        await world.edit(card, status=DONE)
    await world.edit(card, status=DONE, note="Done")
    with pytest.raises(no.MissingNote):
        await world.edit(card, note=None)
    with pytest.raises(no.VersionConflict):
        await world.edit(card, expected_version=card.version, title="Late")
    await delete_agent(world.store, world.admin, name="bob")
    with pytest.raises(no.UnknownMember):
        await world.edit(card, status=TODO)
    reopened = await world.edit(card, status=TODO, assignee=None)
    assert (reopened.outcome, reopened.completed_at) == (None, None)


async def test_reopening_a_blocker_makes_its_dependents_wait_again(world):
    blocker = await world.create(status=DONE, body="Done")
    card = await world.create(blocked_by=[blocker.id], assignee="ann")
    await world.sweep()
    await world.edit(blocker, status=TODO)
    assert (await world.waiting(card)).reason == "BLOCKERS"
    assert [session.status for session in await world.sessions("ann")] == ["CANCELLED"]


async def test_concurrent_edits_of_different_fields_both_survive(world):
    card = await world.create()
    await asyncio.gather(world.edit(card, title="New"), world.edit(card, priority=3))
    card = await world.card(card)
    assert (card.title, card.priority, card.version) == ("New", 3, 3)


@pytest.mark.parametrize(
    ("field", "fits", "too_much"),
    [
        ("title", "é" * 200, "é" * 201),
        ("body", "x" * 20_000, "x" * 20_001),
        ("key", "k" * 128, "k" * 129),
        ("labels", list("abcdefghijklmnopqrst"), list("abcdefghijklmnopqrstu")),
        ("metadata", {"a": "x" * 16_376}, {"a": "x" * 16_377}),
        ("metadata", {"a": "\\u0000"}, [1]),
    ],
    ids=lambda value: str(value)[:10],
)
async def test_limits(world, field, fits, too_much):
    await world.create(**{field: fits})
    with pytest.raises(no.InvalidInput) as refusal:
        await world.create(**{field: too_much})
    assert refusal.value.field == field


async def test_pages_run_in_column_order_and_keep_the_first_moment(world):
    statuses = [DONE, TODO, BLOCKED, TODO, DOING, DONE, TODO]
    made = [await world.create(status=s, body="x", assignee="ann", labels=[s.lower()]) for s in statuses]
    board = await world.board()
    listed = await every(lambda **page: list_cards(world.store, board, **page), first=2)
    assert [card.id for card in listed] == [made[n].id for n in (1, 3, 6, 4, 2, 0, 5)]

    first = await list_cards(world.store, board, first=2)
    await world.create()
    second = await list_cards(world.store, await world.board(), first=2, after=first.end_cursor)
    assert second.event_cursor == first.event_cursor == board.cursor
    filtered = await list_cards(world.store, board, status=[DONE, TODO], assignee="Ann", label="done", first=1)
    assert (await filtered.count(), filtered.nodes[0].id) == (2, made[0].id)


async def test_a_cancels_reason_does_not_become_the_next_result(world):
    card = await world.create()
    await world.cancel(card)
    assert (await world.edit(card, status=TODO)).note is None
    await world.move(card, DONE, "The result")
    assert (await world.edit(card, status=TODO)).note == "The result"
