"""What an action costs must not grow with what is stored. Work is counted, since times vary."""

import asyncio
from collections import Counter
from contextlib import aclosing

import pytest

from tests.support.waiting import eventually
from wakeboard.clock.sweep import sweeps_following
from wakeboard.models.agents import members
from wakeboard.models.agents.commands import create_agent, delete_agent
from wakeboard.models.cards import checks
from wakeboard.models.feed import bus, follower
from wakeboard.models.ids import derived_id
from wakeboard.models.named_queries.cards import IN_FLIGHT, NEXT_CARDS
from wakeboard.models.refusals import DependencyCycle
from wakeboard.models.schedules.commands import create_schedule
from wakeboard.models.sessions.announcing import follow_queue
from wakeboard.models.sessions.commands import create_session
from wakeboard.models.storage import query, reader, transaction
from wakeboard.models.storage.changes import ChangeSet
from wakeboard.models.storage.database import PLAN_ONCE, set_local

MANY = 200


@pytest.fixture
def work(monkeypatch):
    """Counts the statements that load records, and their rows."""
    counts = Counter()

    async def load(connection, queries):
        found = await query.load(connection, queries)
        counts.update(statements=1, rows=sum(map(len, found.values())))
        return found

    for module in (transaction, reader):
        monkeypatch.setattr(module, "load", load)
    return counts


async def hire_many(world, cards_each, **fields):
    names = [f"agent {number}" for number in range(MANY)]
    await asyncio.gather(*[create_agent(world.store, world.admin, name=name, **fields) for name in names])
    await asyncio.gather(*[world.create(assignee=name) for name in names * cards_each])


async def chain(world):
    ids = [derived_id("crd", world.admin.home_board, "key", str(number)) for number in range(MANY)]
    return await asyncio.gather(*[world.create(key=str(n), blocked_by=ids[n - 1 : n]) for n in range(MANY)])


async def test_waking_many_agents_looks_at_each_a_few_times(world, work, monkeypatch):
    await hire_many(world, 1)
    for module, name in ((members, "_names"), (checks, "_takes_up")):
        keys_of = getattr(module, name)
        monkeypatch.setattr(module, name, lambda record, keys_of=keys_of: work.update(looks=1) or keys_of(record))
    work.clear()
    await world.sweep()
    assert work["statements"] < 5 and MANY <= work["looks"] < 20 * MANY
    assert len(await world.sessions()) == MANY


async def test_agents_that_are_out_of_budget_add_no_round_trips_to_a_wake(world, work):
    await hire_many(world, 2, budget={"tokens": 0})
    await world.sweep()
    card = await world.create(assignee="ann")
    work.clear()
    await world.sweep()
    assert work["statements"] < 5
    assert (await world.card(card)).wake_count == 1


async def test_a_wake_on_a_server_reads_nothing_of_the_other_agents_that_have_cards_waiting(world, monkeypatch):
    world.store.follow_up_writes.append(sweeps_following)
    await hire_many(world, 2)
    await world.sweep()
    asked = []

    async def load(connection, queries):
        asked.extend(queries)
        return await query.load(connection, queries)

    monkeypatch.setattr(transaction, "load", load)
    card = await world.create(assignee="ann")
    assert (await world.card(card)).wake_count == 1
    assert len(asked) < 10 and NEXT_CARDS(card.board_id) not in asked


async def test_a_new_installation_finds_cards_in_flight_without_reading_finished_ones(world):
    async with world.store.database.connection() as connection, connection.transaction():
        await connection.execute(set_local(PLAN_ONCE))
        await connection.execute(f"PREPARE in_flight AS {query._statement((IN_FLIGHT,))}")
        plan = await connection.fetch("EXPLAIN EXECUTE in_flight('{}', '{}')")
    assert "cards_in_flight" in str([row[0] for row in plan])


async def test_a_chain_of_blockers_is_read_only_if_a_cycle_is_possible_and_then_once(world, work):
    cards, unawaited, awaited = await chain(world), await world.create(), await world.create()
    await world.create(blocked_by=[awaited.id])
    work.clear()
    await world.wait_on(unawaited, cards[-1])
    assert work["rows"] < 10
    await world.wait_on(awaited, *cards[-20:])
    assert work["rows"] < 2 * MANY


async def test_deleting_an_agent_changes_each_of_its_cards_a_few_times(world, work, monkeypatch):
    schedule = {"agent": "ann", "cron": "0 0 * * *", "prompt": "Tidy"}
    await asyncio.gather(*[create_schedule(world.store, world.admin, **schedule) for _ in range(MANY)])
    await asyncio.gather(*[world.create(assignee="ann") for _ in range(MANY)])
    await world.sweep()
    add, find = ChangeSet.add, ChangeSet.find
    monkeypatch.setattr(ChangeSet, "add", lambda uow, record: work.update(changes=1) or add(uow, record))
    monkeypatch.setattr(ChangeSet, "find", lambda *arguments: work.update(scans=1) or find(*arguments))
    work.clear()
    await delete_agent(world.store, world.admin, name="ann")
    assert work["statements"] < 20 and work["scans"] < 100 and 2 * MANY <= work["changes"] < 30 * MANY


async def test_a_long_cycle_is_named_briefly(world):
    cards = await chain(world)
    with pytest.raises(DependencyCycle, match="191 more") as refused:
        await world.wait_on(cards[0], cards[-1])
    assert len(refused.value.message) < 500


async def test_links_made_in_one_transaction_cannot_close_a_cycle(world):
    a, c = await world.create(), await world.create()
    b, d = await world.create(blocked_by=[c.id]), await world.create(blocked_by=[a.id])
    x, y = await world.create(), await world.create()
    links = [(a, b), (c, d), (x, y), (y, x)]
    answers = await asyncio.gather(*[world.wait_on(*link) for link in links], return_exceptions=True)
    refused = [isinstance(answer, DependencyCycle) for answer in answers]
    assert (sum(refused[:2]), sum(refused[2:])) == (1, 1)


@pytest.fixture
def no_backstop(monkeypatch):
    monkeypatch.setattr(bus, "BACKSTOP_SECONDS", 3_600)


async def test_a_gateway_hears_of_new_sessions_without_reading_the_queue_again(no_backstop, world, work):
    def queue(agent):
        return create_session(world.store, world.admin, agent=agent, message="Go")

    await asyncio.gather(*[queue("ann") for _ in range(MANY)])
    async with asyncio.timeout(60), aclosing(follow_queue(world.store, world.admin, None)) as announced:
        for _ in range(MANY):
            await anext(announced)
        work.clear()
        for _ in range(10):
            assert (await queue("bob")).id == (await anext(announced)).id
    assert work["rows"] < 2 * MANY  # Subscribing to Redis causes one more full read.


async def test_a_followed_board_lets_go_of_its_events_and_a_late_follower_still_gets_them(world, monkeypatch):
    monkeypatch.setattr(follower, "_CACHE_SECONDS", 0.001)
    board = await world.board()
    async with aclosing(world.store.feed.follow(board, board.last_event)) as runs:
        await world.create()
        await anext(runs)
        cards = [await world.create() for _ in range(3)]
        await eventually(lambda: not world.store.feed._tails[board.id]._recent)
        assert [event.card_id for event in await anext(runs)] == [card.id for card in cards]
