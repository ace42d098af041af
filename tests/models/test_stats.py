from datetime import UTC, datetime, timedelta, timezone

import pytest

from tests.support.calls import hire, new_card
from tests.support.world import BLOCKED, DOING, DONE, TODO
from wakeboard.models.errors import BadInput
from wakeboard.models.records.session import Usage
from wakeboard.models.stats.queries import board_stats
from wakeboard.models.stats.stats import CycleTime


def january(day):
    return datetime(2030, 1, day, tzinfo=UTC)


async def stats(world, **period):
    return await board_stats(world.store, await world.board(), **period)


def flow(found):
    return [(day.date.day, day.todo, day.doing, day.blocked, day.done) for day in found.days]


async def test_flow_throughput_and_cycle_time(world):
    slow, quick = await world.create(assignee="ann"), await world.create(assignee="bob")
    dropped, stuck = await world.create(), await world.create()
    await world.move(slow, DOING)
    world.now += timedelta(days=1)
    await world.move(quick, DOING)
    await world.move(stuck, BLOCKED)
    world.now += timedelta(hours=2)
    await world.move(quick, DONE, "Done")
    await world.cancel(dropped)
    world.now += timedelta(days=2)
    await world.move(slow, DONE, "Done")
    await world.create(status=DONE, body="Never claimed")

    found = await stats(world, since=january(14))
    assert flow(found) == [(14, 0, 0, 0, 0), (15, 3, 1, 0, 0), (16, 0, 1, 1, 2), (17, 0, 1, 1, 2), (18, 0, 0, 1, 4)]
    assert [day.completed for day in found.days] == [0, 0, 1, 0, 2]
    assert (found.created, found.completed, found.cancelled) == (5, 3, 1)
    assert found.days[2].cycle_time == CycleTime(1, 7200, 7200, 7200)
    assert found.cycle_time == CycleTime(2, 38 * 3600, 38 * 3600, 74 * 3600)

    middle = await stats(world, since=january(16), until=january(17))
    assert flow(middle) == [(16, 0, 1, 1, 2)]
    assert (middle.created, middle.completed) == (0, 1)


async def test_a_reopened_card_counts_once(world):
    card = await world.create(status=DONE, body="Done")
    world.now += timedelta(days=1)
    await world.edit(card, status=TODO)
    assert flow(await stats(world, since=january(15))) == [(15, 0, 0, 0, 1), (16, 1, 0, 0, 0)]
    await world.move(card, DONE, "Again")
    assert [day.completed for day in (await stats(world, since=january(15))).days] == [0, 1]


async def test_spend_falls_on_its_day(world):
    for tokens in (100, 20):
        await world.end(await world.run("ann"), usage={"tokens": tokens, "micro_usd": 3})
        world.now += timedelta(days=1)
    await world.end(await world.wake(await world.create(assignee="ann")), usage={"tokens": 5})
    found = await stats(world, since=january(15))
    assert [day.usage for day in found.days] == [Usage(100, 3), Usage(20, 3), Usage(5, 0)]
    assert (found.usage, found.usage_without_card) == (Usage(125, 6), Usage(120, 6))


async def test_the_period(world):
    assert len((await stats(world)).days) == 30
    assert (await stats(world, since=january(20))).days == []
    east = datetime(2030, 1, 15, 1, tzinfo=timezone(timedelta(hours=9)))
    assert [day.date.day for day in (await stats(world, since=east, until=january(30))).days] == [14, 15]
    for period in ({"since": january(1) - timedelta(400)}, {"since": january(3), "until": january(2)}):
        with pytest.raises(BadInput):
            await stats(world, **period)
    with pytest.raises(BadInput):
        await stats(world, until=datetime.min)


async def test_through_graphql(org):
    await new_card(await hire(org))
    found = await org.gql(
        "{ board { stats { created cycleTime { p85Seconds } usage { tokens } days { date todo } } } }"
    )
    days = found["board"]["stats"].pop("days")
    assert found["board"]["stats"] == {"created": 1, "cycleTime": None, "usage": {"tokens": 0}}
    assert (len(days), days[0]["todo"], days[-1]["todo"]) == (30, 0, 1)
