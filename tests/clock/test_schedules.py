import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.waiting import eventually
from tests.support.world import World
from wakeboard.clock.runner import Clock
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.schedules.commands import create_schedule
from wakeboard.models.schedules.queries import find_schedule
from wakeboard.models.wiring import open_store


@pytest.fixture
async def world(database_url, redis_url):
    """In a database of its own, since a pass of the clock reaches every organization."""
    async with World.open(database_url, redis_url) as opened:
        yield opened


async def passes_at(world, moment, schedule, stores):
    """Each store's clock makes a pass at this moment. Returns once nothing of the schedule's is due."""
    world.now = moment
    await asyncio.gather(*(Clock(store, timedelta(seconds=5)).make_pass() for store in stores))

    async def settled():
        current = await find_schedule(world.store, world.admin, schedule.id)
        return current.next_fire_at > moment and current

    return await eventually(settled)


async def test_staying_down_across_three_fire_times_gives_one_run(world, database_url, redis_url):
    schedule = await create_schedule(world.store, world.admin, agent="ann", cron="0 * * * *", prompt="Go")
    back = world.now + timedelta(hours=3, minutes=30)
    async with open_store(database_url, redis_url, now=lambda: world.now) as other:
        schedule = await passes_at(world, back, schedule, [world.store, other])
    assert schedule.next_fire_at == back + timedelta(minutes=30)
    assert len(await world.sessions("ann")) == 1
    assert (await find_schedule(world.store, world.admin, schedule.id)).skipped_because is None


@pytest.mark.parametrize(
    ("day", "cron", "fires"),
    [
        # 02:00 becomes 03:00 at 07:00 UTC.
        ((3, 10), "30 2 * * *", ["07:00"]),
        ((3, 10), "0 * * * *", ["05:00", "06:00", "07:00", "08:00"]),
        # 02:00 becomes 01:00 at 06:00 UTC.
        ((11, 3), "30 1 * * *", ["05:30"]),
        ((11, 3), "0 * * * *", ["05:00", "06:00", "07:00", "08:00"]),
    ],
)
async def test_two_servers_fire_once_across_a_daylight_saving_change(world, database_url, redis_url, day, cron, fires):
    world.now = start = datetime(2030, *day, 4, tzinfo=UTC)
    schedule = await create_schedule(
        world.store, world.admin, agent="ann", cron=cron, timezone="America/New_York", prompt="Go"
    )
    async with open_store(database_url, redis_url, now=lambda: world.now) as other:
        for quarter in range(1, 19):
            schedule = await passes_at(world, start + timedelta(minutes=15 * quarter), schedule, [world.store, other])
            if schedule.last_fired_at == world.now:
                await world.end(await world.start(schedule.last_session_id))
    assert [f"{session.created_at:%H:%M}" for session in await world.sessions("ann")] == fires


async def test_runs_with_no_card_do_not_pile_up_while_no_gateway_takes_them(world):
    await update_agent(world.store, world.admin, name="lead", ceo=False)
    schedule = await create_schedule(world.store, world.admin, agent="ann", cron="* * * * *", prompt="Go")
    for _ in range(3):
        schedule = await passes_at(world, world.now + timedelta(minutes=1), schedule, [world.store])
    (session,) = await world.sessions("ann")
    assert session.id in schedule.skipped_because

    await world.start(session.id)
    await passes_at(world, world.now + timedelta(minutes=1), schedule, [world.store])
    assert len(await world.sessions("ann")) == 2
