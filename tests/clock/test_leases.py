from contextlib import AsyncExitStack
from datetime import timedelta

import pytest

from tests.support.world import World
from wakeboard.clock.runner import Clock
from wakeboard.models.organizations.uptime import check_in
from wakeboard.models.refusals import SessionEnded, StillStopping
from wakeboard.models.sessions.commands import cancel_session, heartbeat


@pytest.fixture
async def world(database_url, redis_url):
    """With a database of its own, since outages are the whole installation's."""
    async with World.open(database_url, redis_url) as opened:
        opened.clock = Clock(opened.store, timedelta(seconds=5))
        await opened.clock.make_pass()
        yield opened


async def stop_reason_after(world, run, seconds, step=5):
    for _ in range(seconds // step):
        world.now += timedelta(seconds=step)
        await world.clock.make_pass()
    await world.create()  # It queues behind whatever the pass wrote to this board.
    return (await world.session(run.id)).stop_reason


async def test_a_lease_lapses_unless_it_is_renewed(world):
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    assert await stop_reason_after(world, run, 55) is None
    await heartbeat(world.store, run, session_id=run.id)
    assert await stop_reason_after(world, run, 55) is None
    assert await stop_reason_after(world, run, 5) == "lease_expired"
    assert "lease_expired" in (await world.waiting(card)).message


async def test_a_cancelled_run_holds_its_card_back_until_its_lease_lapses(world):
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    await stop_reason_after(world, run, 20)
    await cancel_session(world.store, world.admin, session_id=run.id)
    await world.assign(card, "bob")
    await stop_reason_after(world, run, 35)
    with pytest.raises(SessionEnded):
        await heartbeat(world.store, run, session_id=run.id)
    with pytest.raises(StillStopping):
        await world.wake(card)
    assert await stop_reason_after(world, run, 5) == "cancelled"
    assert (await world.wake(card)).agent == "bob"


async def test_a_run_whose_lease_has_lapsed_holds_nothing_back(world):
    card = await world.create(assignee="ann")
    assert await stop_reason_after(world, await world.wake(card), 60) == "lease_expired"
    await world.assign(card, "bob")
    assert (await world.wake(card)).agent == "bob"


async def test_an_earlier_long_outage_cannot_keep_a_dead_run_alive(world):
    run = await world.run("ann")
    assert await stop_reason_after(world, run, 10, step=10) is None
    assert await stop_reason_after(world, run, 60) == "lease_expired"


async def test_time_with_no_server_does_not_count(world):
    await stop_reason_after(world, await world.run("bob"), 60)
    run = await world.run("ann")
    assert await stop_reason_after(world, run, 20) is None
    assert await stop_reason_after(world, run, 3600, step=3600) is None
    assert await stop_reason_after(world, run, 35) is None
    assert await stop_reason_after(world, run, 5) == "lease_expired"


async def test_time_for_which_the_database_held_up_a_pass_does_not_count(world, monkeypatch):
    run = await world.run("ann")
    assert await stop_reason_after(world, run, 55) is None
    select = world.store.read.select

    async def select_after_a_stall(*arguments):
        monkeypatch.undo()
        world.now += timedelta(seconds=50)
        return await select(*arguments)

    monkeypatch.setattr(world.store.read, "select", select_after_a_stall)
    await world.clock.make_pass()
    assert await stop_reason_after(world, run, 5) is None
    assert await stop_reason_after(world, run, 60) == "lease_expired"


async def test_writes_still_wait_for_the_disk_after_a_check_in(world):
    await check_in(world.store, timedelta())
    pool = world.store.database.pool
    async with AsyncExitStack() as held:
        connections = [await held.enter_async_context(pool.acquire()) for _ in range(pool.get_size())]
        settings = "SELECT setting = reset_val FROM pg_settings WHERE name = 'synchronous_commit'"
        assert all([await connection.fetchval(settings) for connection in connections])
