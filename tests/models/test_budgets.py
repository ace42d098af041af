import asyncio
from contextlib import aclosing
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.world import DOING
from wakeboard.models.agents.budgets import Allowance
from wakeboard.models.agents.commands import delete_agent, update_agent
from wakeboard.models.agents.queries import find_agent, spending
from wakeboard.models.records.agent import BudgetPeriod
from wakeboard.models.records.session import MOST_USAGE, Usage
from wakeboard.models.refusals import OverBudget, SessionEnded
from wakeboard.models.sessions.announcing import follow_queue
from wakeboard.models.sessions.commands import cancel_session, create_session, heartbeat, start_session
from wakeboard.models.sessions.queries import usage_of_cards


def cap(world, name, **budget):
    return update_agent(world.store, world.admin, name=name, budget=budget)


def report(world, run, **usage):
    return heartbeat(world.store, world.admin, session_id=run.id, usage=usage)


def queue(world, agent, by=None):
    return create_session(world.store, by or world.admin, agent=agent, message="Go")


def start(world, session):
    return start_session(world.store, world.admin, session_id=session.id, attempt="1")


async def spent(world, name):
    return await spending(world.store, world.admin, await find_agent(world.store, world.admin, name))


async def test_a_run_that_passes_the_cap_is_stopped_its_next_card_is_parked_and_the_rest_wait(world):
    await cap(world, "ann", micro_usd=1_000)
    cards = [await world.create(assignee="ann") for _ in range(4)]
    run = await world.wake(cards[0])
    await world.move(cards[0], DOING, by=run)
    await report(world, run, micro_usd=999)
    with pytest.raises(SessionEnded, match="over_budget"):
        await report(world, run, micro_usd=1_200)
    await world.sweep()

    waiting = [await world.waiting(card) for card in cards]
    assert [each.reason for each in waiting] == ["PARKED", "PARKED", "OVER_BUDGET", "OVER_BUDGET"]
    assert "over_budget" in waiting[0].message and "spent its budget" in waiting[1].message
    assert len(await world.sessions("ann")) == 1

    await cap(world, "ann", micro_usd=2_000)
    await world.sweep()
    assert [(await world.card(card)).wake_count for card in cards] == [2, 0, 0, 0]
    assert [(await world.waiting(card)).reason for card in cards[1:]] == ["ASSIGNEE_BUSY"] * 3


@pytest.mark.parametrize(
    ("period", "first", "turn"),
    [
        ("DAY", (2032, 2, 28), (2032, 2, 29)),
        ("WEEK", (2030, 12, 30), (2031, 1, 6)),
        ("MONTH", (2032, 2, 1), (2032, 3, 1)),
        ("MONTH", (2030, 12, 1), (2031, 1, 1)),
    ],
)
async def test_a_budget_holds_from_the_first_to_the_last_moment_of_its_period(world, period, first, turn):
    await cap(world, "ann", tokens=100, period=BudgetPeriod(period))
    world.now = datetime(*first, tzinfo=UTC)
    waiting = await queue(world, "ann")
    await world.end(await world.run("ann"), usage={"tokens": 100})

    world.now = datetime(*turn, tzinfo=UTC) - timedelta(microseconds=1)
    for attempt in (queue(world, "ann"), start(world, waiting)):
        with pytest.raises(OverBudget, match=f"{datetime(*turn):%Y-%m-%d} 00:00"):
            await attempt
    world.now += timedelta(microseconds=1)
    assert (await start(world, waiting)).remaining == Allowance(tokens=100)


async def test_a_run_across_midnight_charges_each_day_its_own_share(world):
    await cap(world, "ann", tokens=100)
    run = await world.run("ann")
    await report(world, run, tokens=90)
    world.now += timedelta(days=1)
    assert (await report(world, run, tokens=150)).tokens == 150
    assert await spent(world, "ann") == Usage(60)


async def test_a_childs_usage_counts_against_its_root_and_its_own_agent_and_shows_on_the_card(world):
    await cap(world, "lead", tokens=100)
    await cap(world, "ann", tokens=500, micro_usd=7)
    await update_agent(world.store, world.admin, name="ann", roster=["bob"])
    card = await world.create(assignee="lead")
    root = await world.wake(card)
    await report(world, root, tokens=10)
    child = await queue(world, "ann", by=root)
    assert (await start(world, child)).remaining == Allowance(tokens=90, micro_usd=7)
    await report(world, child, tokens=20)
    grandchild = await world.run("bob", parent_id=child.id)

    with pytest.raises(SessionEnded, match="over_budget"):
        await report(world, grandchild, tokens=70)
    assert [(await spent(world, name)).tokens for name in ("lead", "ann", "bob")] == [100, 20, 70]
    assert await usage_of_cards(world.store, [card]) == [Usage(100)]
    with pytest.raises(OverBudget, match="lead"):
        await queue(world, "bob", by=root)
    for run in (child, root):
        with pytest.raises(SessionEnded, match="over_budget"):
            await report(world, run)


async def test_an_agent_that_delegates_to_itself_pays_once(world):
    await update_agent(world.store, world.admin, name="ann", roster=["ann"], budget={"tokens": 100})
    child = await world.run("ann", parent_id=(await world.run("ann")).id)
    await report(world, child, tokens=60)
    assert await spent(world, "ann") == Usage(60)


async def test_late_usage_counts_and_repeated_or_lower_totals_do_not(world):
    await cap(world, "ann", tokens=100)
    run = await world.run("ann")
    for total in (40, 40, 10, -5):
        assert (await report(world, run, tokens=total)).tokens == 40
    await cancel_session(world.store, world.admin, session_id=run.id)
    with pytest.raises(SessionEnded):
        await report(world, run, tokens=70)
    with pytest.raises(SessionEnded):
        await world.end(run, usage={"tokens": 100, "micro_usd": 3})
    assert await spent(world, "ann") == (await world.session(run.id)).usage == Usage(100, 3)
    with pytest.raises(OverBudget):
        await queue(world, "ann")


async def test_reports_that_arrive_together_all_count(world):
    await cap(world, "ann", tokens=100)
    runs = [await world.run("ann") for _ in range(10)]
    answers = await asyncio.gather(*(report(world, run, tokens=15) for run in runs), return_exceptions=True)
    assert await spent(world, "ann") == Usage(150)
    assert sum(isinstance(answer, SessionEnded) for answer in answers) == 4


async def test_sums_stop_at_the_largest_number_that_json_holds(world):
    for _ in range(2):
        await world.end(await world.run("ann"), usage={"tokens": MOST_USAGE})
    assert await spent(world, "ann") == Usage(MOST_USAGE)


@pytest.mark.parametrize("seated", [True, False])
@pytest.mark.parametrize("payer", ["ann", "lead"])
@pytest.mark.parametrize("relief", ["raised", "next day"])
async def test_a_session_refused_for_budget_is_announced_again_when_there_is_some(world, seated, payer, relief):
    await update_agent(world.store, world.admin, name="lead", ceo=seated)
    await cap(world, payer, tokens=10)
    child = await queue(world, "ann", by=await world.run("lead"))
    await world.end(await world.run(payer), usage={"tokens": 10})
    async with asyncio.timeout(60), aclosing(follow_queue(world.store, world.admin, ["ann", "bob"])) as announced:
        assert (await anext(announced)).id == child.id
        with pytest.raises(OverBudget):
            await start(world, child)
        if relief == "raised":
            await cap(world, payer, tokens=20)
            await world.sweep()
        else:
            other = await queue(world, "bob")
            assert (await anext(announced)).id == other.id  # The child is not announced meanwhile.
            await world.sweep(days=1)
        assert (await anext(announced)).id == child.id
    assert (await start(world, child)).remaining == Allowance(tokens=10)


async def held_back(world, **budget):
    """A card of ann's that waits for budget, behind the one that was parked."""
    await cap(world, "ann", tokens=10, **budget)
    await world.end(await world.run("ann"), usage={"tokens": 10})
    _, card = await world.create(assignee="ann"), await world.create(assignee="ann")
    await world.sweep()
    assert (await world.waiting(card)).reason == "OVER_BUDGET"
    return card


async def test_a_shorter_period_frees_cards_at_its_own_end(world):
    card = await held_back(world, period=BudgetPeriod.MONTH)
    await cap(world, "ann", tokens=10, period=BudgetPeriod.DAY)
    await world.sweep()
    assert "until 2030-01-16 00:00" in (await world.waiting(card)).message
    await world.sweep(hours=12)
    assert (await world.waiting(card)).reason == "ASSIGNEE_BUSY"  # The card that was parked goes first.


async def test_cards_stop_waiting_for_the_budget_of_an_agent_that_a_roster_seats_elsewhere(world):
    card = await held_back(world)
    await world.hire("other", board=True, roster=["ann"])
    await world.sweep()
    assert "seated on another board" in (await world.waiting(card)).message


async def test_a_new_agent_does_not_inherit_the_debts_of_its_name(world):
    await held_back(world)
    await delete_agent(world.store, world.admin, name="ann")
    await world.hire("ann", budget={"tokens": 10})
    session = await queue(world, "ann")
    async with asyncio.timeout(30), aclosing(follow_queue(world.store, world.admin, ["ann"])) as announced:
        assert (await anext(announced)).id == session.id


async def test_deleting_an_agent_stops_the_children_that_spend_its_budget(world):
    await cap(world, "lead", tokens=10)
    root = await world.run("lead")
    children = [await queue(world, "ann", by=root), await world.run("bob", parent_id=root.id)]
    await world.end(root, usage={"tokens": 10})
    await delete_agent(world.store, world.admin, name="lead")
    assert [(await world.session(child.id)).stop_reason for child in children] == ["agent_deleted"] * 2
