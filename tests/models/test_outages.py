"""The store when the network, or another server, fails in ways that nothing announces."""

import asyncio
import gc
from contextlib import AsyncExitStack, aclosing
from datetime import timedelta
from types import SimpleNamespace

import asyncpg
import pytest

from tests.faults.proxy import Proxy
from tests.support import eventually
from tests.support.world import World
from wakeboard.clock import stalls
from wakeboard.clock.runner import Clock
from wakeboard.models.errors import Unavailable
from wakeboard.models.feed import bus, follower
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.events import EVENTS_AFTER
from wakeboard.models.storage import database


@pytest.fixture
async def to_postgres(services, database_url):
    async with Proxy("to PostgreSQL", services.postgres.sockets / ".s.PGSQL.5432") as proxy:
        name = database_url.partition("?")[0].rpartition("/")[2]
        login = f"wakeboard:{services.postgres.password}"
        proxy.database_url = f"postgresql://{login}@127.0.0.1:{proxy.port}/{name}?sslmode=disable"
        yield proxy


async def test_one_connection_that_went_silent_has_the_whole_pool_replaced(to_postgres, redis_url, monkeypatch):
    monkeypatch.setattr(database, "QUERY_SECONDS", 4)
    async with World.open(to_postgres.database_url, redis_url) as world:
        card = await world.create()
        async with AsyncExitStack() as stack:
            for pool in (world.store.database.pool, world.store.database.look_ups):
                for _ in range(pool.get_max_size()):
                    await stack.enter_async_context(pool.acquire())
        to_postgres.silence()
        with pytest.raises(Unavailable):
            await world.card(card)
        try:
            await asyncio.gather(world.card(card), world.create())
        finally:
            world.store.database.pool.terminate()  # Closing would wait for the silent connections.


async def test_a_server_that_freezes_in_the_middle_of_a_statement_loses_its_locks(database_url, redis_url, monkeypatch):
    monkeypatch.setattr(stalls, "STALL_SECONDS", 1)
    async with World.open(database_url, redis_url) as world:
        await world.create()
        frozen = await asyncpg.connect(database_url, server_settings={"application_name": "wakeboard"})
        await frozen.execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '1s'")
        await frozen.execute("SELECT FROM boards FOR NO KEY UPDATE")
        # PostgreSQL now waits for the rest of the statement, and does not count that as idle.
        await frozen.prepare("SELECT 1")
        async with Clock.running(world.store, timedelta(seconds=0.2)), asyncio.timeout(30):
            await world.create()
        await eventually(frozen.is_closed)


async def test_a_failure_to_give_a_connection_back_does_not_repeat_its_writes(world, monkeypatch):
    await world.create()
    pool = world.store.database.pool

    async def fail(_):
        raise RuntimeError

    before = (await world.board()).last_event
    monkeypatch.setattr(pool, "_reset", fail)
    await asyncio.gather(world.create("One"), world.create("Two"))
    monkeypatch.undo()
    assert (await world.board()).last_event == before + 2


async def test_a_faulty_look_up_fails_alone(world):
    card, read = await world.create(), world.store.read
    lookups = read.all(EVENTS_AFTER(card.board_id, 0, -1)), read.all(CARD(card.id))
    faulty, fine = await asyncio.gather(*lookups, return_exceptions=True)
    assert isinstance(faulty, asyncpg.DataError)
    assert fine == [card]


async def test_a_look_up_is_planned_once_and_on_its_index_however_small_the_table(world):
    card, look_ups = await world.create(), world.store.database.look_ups
    await world.store.database.pool.execute("ANALYZE cards")
    for _ in range(10):
        await world.store.read.all(CARD(card.id))
    async with look_ups.acquire() as connection:  # The one that was used last.
        name, plans = await connection.fetchrow(
            "SELECT name, custom_plans FROM pg_prepared_statements WHERE generic_plans >= 10 AND statement ~ ' cards '"
        )
        plan = await connection.fetch(f"EXPLAIN EXECUTE \"{name}\"('{{}}')")
    assert plans == 0
    assert any("Index Scan" in line and " on cards" in line for (line,) in plan)


async def test_a_subscription_to_redis_that_went_silent_is_made_again(services, monkeypatch):
    monkeypatch.setattr(bus, "BACKSTOP_SECONDS", 3600)
    monkeypatch.setattr(bus, "_QUIET_SECONDS", 0.5)
    async with (
        Proxy("to Redis", services.redis.socket_path) as proxy,
        bus.Bus.open(f"redis://:{services.redis.password}@127.0.0.1:{proxy.port}", "silent") as listener,
        aclosing(listener.watch("topic")) as moments,
        asyncio.timeout(30),
    ):
        await anext(moments)
        await anext(moments)  # Redis has confirmed the subscription.
        proxy.silence()
        await anext(moments)


async def test_a_shared_read_that_fails_after_its_followers_have_left_logs_nothing(caplog):
    began, outage = asyncio.Event(), asyncio.Event()

    async def read(_):
        began.set()
        await outage.wait()
        raise Unavailable("The database cannot be reached.")

    tail = follower._Tail(SimpleNamespace(id="brd_1", last_event=1), SimpleNamespace(all=read))
    leaving = asyncio.create_task(tail.load(0, 4))
    await began.wait()
    leaving.cancel()
    await asyncio.wait([leaving])
    outage.set()
    await asyncio.wait(list(tail._loading.values()))
    del leaving, tail
    await asyncio.sleep(0)
    gc.collect()  # A task reports an error that nobody has seen when it is collected.
    assert [record.message for record in caplog.records if "_Tail._load" in record.message] == []
