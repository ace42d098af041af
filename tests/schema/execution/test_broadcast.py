"""Subscribers who share their events' results, and those who must not."""

import asyncio
from random import Random

import pytest

from tests.support.receivers import Client
from tests.support.waiting import eventually
from wakeboard.schema.execution import Engine, Limits, Rejected


@pytest.fixture
async def follow(engine, context_of):
    tasks = []

    def follow(selection="card { title }", variables=None, room=None, engine=engine, **caller):
        label = ", $label: String" if "$label" in selection else ""
        document = f"""subscription($board: String! = "b1", $after: Int! = 0{label}) {{
            broadcast(board: $board, after: $after) {{ number {selection} }} }}"""
        context = context_of(**caller)
        client = context.client = Client(room)
        operation = engine.prepare(document, None, variables or {})
        tasks.append(asyncio.create_task(engine.stream(operation, context, client.deliver)))
        return client

    follow.tasks = tasks
    yield follow
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def numbers(client):
    return [event["number"] for event in client.results]


def all_reach(clients, number):
    return eventually(lambda: all(numbers(client)[-1:] == [number] for client in clients))


async def test_equal_subscribers_come_to_share_one_source_and_one_rendering_whatever_their_cursors(follow, world):
    await world.publish(3)
    clients = [follow(id=f"key_{n}", variables={"after": n % 4}) for n in range(20)]
    await eventually(lambda: world.calls["subscribed"] == 20)
    await world.publish()
    await all_reach(clients, 4)
    await eventually(lambda: world.calls["following"] == 1)
    before = world.calls["card"]
    await world.publish()
    await all_reach(clients, 5)
    assert world.calls["card"] == before + 1
    assert list(map(numbers, clients)) == [list(range(n % 4 + 1, 6)) for n in range(20)]


async def test_subscribers_who_differ_share_nothing(follow, world):
    selection = "card(label: $label) { id note }"
    clients = [
        follow(selection),
        follow(selection, {"label": "x"}),
        follow(selection, {"board": "b2"}),
        follow(selection, rights="few"),
        follow("card { viewer }", id="key_1"),
        follow("card { viewer }", id="key_2"),
    ]
    await world.publish()
    await all_reach(clients, 1)
    plain = {"id": "b1", "note": None}
    assert [client.results[0]["card"] for client in clients] == [
        *(plain, plain | {"note": "x"}, plain | {"id": "b2"}, plain),
        *({"viewer": "key_1"}, {"viewer": "key_2"}),
    ]
    assert world.calls["card"] == 6


async def test_one_who_comes_during_a_rendering_does_not_get_it(follow, world):
    world.gate = asyncio.Event()
    early = follow()
    await world.publish()
    await eventually(lambda: world.calls["card"])
    world.title = "second"
    resumed, from_now = follow(), follow(variables={"after": 1})
    await eventually(lambda: world.calls["subscribed"] == 3)
    world.gate.set()
    await world.publish()
    await all_reach([early, resumed, from_now], 2)
    titles = [[event["card"]["title"] for event in client.results] for client in (early, resumed, from_now)]
    assert titles == [["first", "second"], ["second", "second"], ["second"]]


async def test_a_full_client_holds_up_nobody_and_goes_on_where_it_stopped(follow, world):
    slow, quick = follow(room=1), follow()
    await world.publish(3)
    await all_reach([quick], 3)
    await eventually(lambda: slow.is_waited_for)
    assert (numbers(slow), world.calls["following"]) == ([1], 1)
    world.title = "second"
    slow.read_on()
    await all_reach([slow], 3)
    assert [event["card"]["title"] for event in slow.results] == ["first", "second", "second"]


async def test_the_others_get_an_event_whose_first_subscriber_left_and_the_last_closes_the_source(follow, world):
    world.gate = asyncio.Event()
    follow()
    stays = follow()
    await world.publish()
    await eventually(lambda: world.calls["card"])
    follow.tasks[0].cancel()
    world.gate.set()
    assert await eventually(lambda: stays.results) == [{"number": 1, "card": {"title": "first"}}]
    follow.tasks[1].cancel()
    await eventually(lambda: world.calls["following"] == 0)


async def test_a_result_over_the_limit_ends_only_the_subscriptions_that_wanted_it(follow, world, engine):
    small = Engine(engine._schema, Limits(answer_bytes=1))
    world.gate, selection = asyncio.Event(), "affected { id }"
    follow(selection, engine=small), follow(selection, engine=small)
    await world.publish()
    await eventually(lambda: world.calls["card"])
    follow(selection, {"after": 1}, engine=small)
    await eventually(lambda: world.calls["subscribed"] == 3)
    world.gate.set()
    errors = await asyncio.gather(*follow.tasks[:2], return_exceptions=True)
    assert [(type(error), error.code) for error in errors] == [(Rejected, "LIMIT_EXCEEDED")] * 2
    assert not follow.tasks[2].done()


@pytest.mark.parametrize("seed", range(10))
async def test_each_gets_every_event_once_and_in_order_while_others_come_stall_and_go(follow, world, seed):
    random, starts = Random(seed), {}
    for _ in range(300):
        match random.randrange(8):
            case 0:
                after = random.randint(max(0, world.events - 5), world.events)
                starts[follow(variables={"after": after}, room=random.choice([None, 0, 1, 7]))] = after
            case 1 if starts:
                random.choice(list(starts)).read_on()
            case 2 if starts and random.random() < 0.3:
                random.choice(follow.tasks).cancel()
            case 3 | 4:
                await world.publish(random.randint(1, 3))
        await asyncio.sleep(0)
    staying = [client for client, task in zip(starts, follow.tasks, strict=True) if not task.cancelling()]
    for client in staying:
        client.read_on()
    await world.publish()
    await all_reach(staying, world.events)
    assert staying and all(numbers(client) == list(range(starts[client] + 1, world.events + 1)) for client in staying)
