import asyncio
import json

import pytest

from tests.support.waiting import eventually
from wakeboard.schema.execution.cache import ResultCache

READ = (
    'query($ref: String! = "b1", $label: String) { board(ref: $ref) { cards(label: $label) { id title note labels } } }'
)


async def read(run, variables=None, **caller):
    return (await run(READ, variables, **caller))["data"]["board"]["cards"][0]


async def test_a_read_is_reused_until_the_version_changes(run, world):
    assert await read(run) == await read(run, id="key_2")
    assert world.calls["cards"] == 1
    world.version, world.title = 2, "second"
    assert (await read(run))["title"] == "second"


async def test_a_read_is_not_reused_for_another_board_other_variables_or_other_rights(run):
    await read(run)
    assert (await read(run, {"ref": "b2"}))["id"] == "b2"
    assert (await read(run, {"label": "x"}))["note"] == "x"
    assert (await read(run, rights="few"))["labels"] == ["few"]


async def test_a_field_without_a_mark_is_never_reused(run):
    for id in ("key_1", "key_2"):
        answer = await run("{ board { cards { viewer } } }", id=id)
        assert answer["data"]["board"]["cards"] == [{"viewer": id}]


async def test_a_failed_read_is_not_cached(run, world):
    world.failing = True
    assert all(answer["errors"] for answer in await asyncio.gather(run(READ), run(READ)))
    world.failing = False
    assert (await read(run))["title"] == "first"


async def test_readers_who_miss_together_read_once(run, world):
    await asyncio.gather(*(read(run) for _ in range(10)))
    assert world.calls["cards"] == 1


async def test_a_read_begun_before_a_write_never_answers_one_after_it(run, world):
    world.gate = asyncio.Event()
    before = asyncio.create_task(read(run))
    await eventually(lambda: world.calls["cards"])
    world.version, world.title = 2, "second"
    after = asyncio.create_task(read(run))
    await asyncio.sleep(0)
    world.gate.set()
    assert [(await task)["title"] for task in (before, after, read(run))] == ["first", "second", "second"]


async def test_cached_answers_stay_within_their_bytes():
    answers = ResultCache(100_000)
    for key in range(100):
        answer = answers.promise(key, 0, 1)
        answer.text = b"x" * 10_000
        answers.settle(key, answer)
    assert [key for key in range(100) if answers.get(key)] == list(range(92, 100))


@pytest.fixture
async def follow(engine, context_of):
    tasks = []

    def follow(selection="card { title }", variables=None, hold=None, **caller):
        label = ", $label: String" if "$label" in selection else ""
        document = f"""subscription($board: String! = "b1", $after: Int! = 0{label}) {{
            boardChanged(board: $board, after: $after) {{ number {selection} }} }}"""
        received = []

        async def deliver(text):
            received.append(json.loads(text)["data"]["boardChanged"])
            if hold:
                await hold.wait()

        operation = engine.prepare(document, None, variables or {})
        tasks.append(asyncio.create_task(engine.stream(operation, context_of(**caller), deliver)))
        return received

    follow.tasks = tasks
    yield follow
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def test_an_event_is_rendered_once_for_equal_subscribers_whatever_their_cursors(follow, world):
    subscribers = [follow(id=f"key_{n}", variables={"after": n % 2}) for n in range(20)]
    await eventually(lambda: world.calls["following"] == 20)
    await world.publish(3)
    await eventually(lambda: all(got and got[-1]["number"] == 3 for got in subscribers))
    assert [[event["number"] for event in got] for got in subscribers] == [[1, 2, 3], [2, 3]] * 10
    assert world.calls["card"] <= 5  # Those who begin at event 1 cannot take a rendering of event 2 that is as old.


async def test_usage_is_shared_by_subscribers_and_never_cached_for_readers(follow, run, world):
    subscribers = [follow("card { usage }", id=f"key_{n}") for n in range(5)]
    await eventually(lambda: world.calls["following"] == 5)
    await world.publish()
    await eventually(lambda: all(subscribers))
    assert world.calls["usage"] == 1
    for _ in range(2):
        await run("{ board { cards { usage } } }")
    assert world.calls["usage"] == 3


async def test_subscribers_who_differ_share_nothing(follow, world):
    selection = "card(label: $label) { id note }"
    subscribers = [
        follow(selection),
        follow(selection, {"label": "x"}),
        follow(selection, {"board": "b2"}),
        follow(selection, rights="few"),
        follow("card { viewer }", id="key_1"),
        follow("card { viewer }", id="key_2"),
    ]
    await eventually(lambda: world.calls["following"] == 6)
    await world.publish()
    await eventually(lambda: all(subscribers))
    plain = {"id": "b1", "note": None}
    assert [got[0]["card"] for got in subscribers] == [
        *(plain, plain | {"note": "x"}, plain | {"id": "b2"}, plain),
        *({"viewer": "key_1"}, {"viewer": "key_2"}),
    ]
    assert world.calls["card"] == 6


async def test_one_who_resumes_sees_the_card_as_it_is_now(follow, world):
    early = follow()
    await world.publish()
    await eventually(lambda: early)
    world.title = "second"
    late = follow()
    assert (await eventually(lambda: late))[0]["card"]["title"] == "second"


async def test_a_slow_subscriber_never_sees_a_card_go_back_in_time(follow, world):
    hold = asyncio.Event()
    quick, slow = follow(), follow(hold=hold)
    await eventually(lambda: world.calls["following"] == 2)
    await world.publish(3)
    await eventually(lambda: len(quick) == 3)
    world.title = "second"
    resumed = follow(variables={"after": 1}, hold=asyncio.Event())
    await eventually(lambda: resumed)
    hold.set()
    await eventually(lambda: len(slow) == 3)
    titles = [event["card"]["title"] for event in slow]
    assert titles == sorted(titles)


async def test_the_others_get_an_event_whose_renderer_left(follow, world):
    world.gate = asyncio.Event()
    follow()
    stays = follow()
    await eventually(lambda: world.calls["following"] == 2)
    await world.publish()
    await eventually(lambda: world.calls["card"])
    follow.tasks[0].cancel()
    world.gate.set()
    assert await eventually(lambda: stays) == [{"number": 1, "card": {"title": "first"}}]
