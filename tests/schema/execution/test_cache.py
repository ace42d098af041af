import asyncio

from msgspec import Raw

from tests.support.waiting import eventually
from wakeboard.schema.execution.cache import AnswerCache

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


async def test_answers_and_rows_stay_within_the_caches_bytes():
    cache = AnswerCache(100_000)

    async def make():
        return Raw(b"x" * 10_000)

    for key in range(100):
        await cache.answer(key, 0, 1, make)
    assert [(await cache.answer(key, 0, 1, make))[1] for key in range(99, 90, -1)] == [False] * 8 + [True]
    for key in range(100):
        cache.keep_rows(("page", key), {"row": await make()})
    assert [key for key in range(100) if cache.rows(("page", key))] == list(range(92, 100))
