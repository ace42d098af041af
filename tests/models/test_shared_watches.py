"""One read serves all who follow the same state."""

import asyncio
from contextlib import AsyncExitStack, aclosing

import pytest

from wakeboard.models.errors import Unavailable
from wakeboard.models.feed.bus import Bus
from wakeboard.models.feed.shared_watches import SharedWatches


class Source:
    """Each read waits for the test to give its answer. The bus is not running, so only the test sends signals."""

    def __init__(self):
        self.bus = Bus(None, "installation")
        self.watches = SharedWatches(self.bus)
        self.reads = asyncio.Queue()

    def follow(self, key="state"):
        return self.watches.follow(key, ["topic"], self._read)

    async def _read(self):
        self.reads.put_nowait(answer := asyncio.get_running_loop().create_future())
        return await answer

    async def answer(self, state):
        (await self.reads.get()).set_result(state)


async def test_many_followers_cost_one_read_and_hear_only_of_changes():
    source = Source()
    async with AsyncExitStack() as stack:
        followers = [await stack.enter_async_context(aclosing(source.follow())) for _ in range(50)]
        heard = asyncio.gather(*map(anext, followers))
        await source.answer("first")
        assert await heard == ["first"] * 50

        heard = asyncio.gather(*map(anext, followers))
        source.bus.signal("topic")
        (await source.reads.get()).set_exception(Unavailable())
        for state in ["first", "second"]:
            source.bus.signal("topic")
            await source.answer(state)
        assert await heard == ["second"] * 50
        source.bus.signal("topic")
        last_read = await source.reads.get()
    await asyncio.wait([last_read])
    assert last_read.cancelled() and source.reads.empty()


async def test_a_newcomer_gets_no_state_older_than_itself_and_outlasts_the_first_follower():
    source = Source()
    async with aclosing(source.follow()) as early, aclosing(source.follow()) as late:
        early_heard = asyncio.ensure_future(anext(early))
        under_way = await source.reads.get()
        late_heard = asyncio.ensure_future(anext(late))
        under_way.set_result("old")
        assert await early_heard == "old"
        await early.aclose()
        await source.answer("new")
        assert await late_heard == "new"


async def test_a_failed_read_ends_its_own_followers_and_no_others():
    source = Source()
    async with aclosing(source.follow()) as failing, aclosing(source.follow("other")) as other:
        heard = asyncio.ensure_future(anext(failing))
        read = await source.reads.get()
        other_heard = asyncio.ensure_future(anext(other))
        read.set_exception(ValueError("broken"))
        with pytest.raises(ValueError, match="broken"):
            await heard
        await source.answer("sound")
        assert await other_heard == "sound"
