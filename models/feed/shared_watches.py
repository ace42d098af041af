"""Following a state that has no events, with one read of PostgreSQL for all who follow it in this process."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Hashable, Sequence
from contextlib import ExitStack, aclosing, suppress
from typing import Any, Generic, TypeVar

from wakeboard.models.errors import Unavailable
from wakeboard.models.feed.bus import Bus
from wakeboard.models.feed.notifier import Notifier

T = TypeVar("T")

# A burst of signals, or of new followers, costs a few reads and not one each.
_LEAST_GAP_SECONDS = 0.25


class _Watch(Generic[T]):
    """Reads the state after each signal. Followers are woken only when it differs, so an idle one costs nothing."""

    def __init__(self, bus: Bus, topics: Sequence[str], read: Callable[[], Awaitable[T]]) -> None:
        self.followers = 0
        self._state: T | None = None
        self._wanted = asyncio.Event()
        self._changed = Notifier()
        self._read_ended = Notifier()
        self._reads_begun = self._last_good_read = 0
        self.task = asyncio.create_task(self._keep_reading(bus, topics, read))

    async def states(self) -> AsyncGenerator[T, None]:
        # A read that began before this follower came may be older than the follower's own last write.
        too_old = self._reads_begun
        self._wanted.set()
        while self._last_good_read <= too_old:
            await self._wait_for(self._read_ended)
        last = None
        while True:
            if self._state is not None and self._state != last:
                last = self._state
                yield last
            else:
                await self._wait_for(self._changed)

    async def _wait_for(self, notifier: Notifier) -> None:
        if self.task.done():
            self.task.result()  # Each follower gets the error that ended the reading.
        await notifier.wait()

    async def _keep_reading(self, bus: Bus, topics: Sequence[str], read: Callable[[], Awaitable[T]]) -> None:
        with ExitStack() as stack:
            stack.callback(self._changed.notify_all)
            stack.callback(self._read_ended.notify_all)
            for topic in topics:
                stack.enter_context(bus.listening(topic, lambda _: self._wanted.set()))
            while True:
                await self._wanted.wait()
                self._wanted.clear()
                self._reads_begun += 1
                with suppress(Unavailable):  # The bus's backstop has it read again.
                    before, self._state = self._state, await read()
                    self._last_good_read = self._reads_begun
                    self._read_ended.notify_all()
                    if self._state != before:
                        self._changed.notify_all()
                await asyncio.sleep(_LEAST_GAP_SECONDS)


class SharedWatches:
    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self._watches: dict[Hashable, _Watch[Any]] = {}

    async def follow(
        self, key: Hashable, topics: Sequence[str], read: Callable[[], Awaitable[T]]
    ) -> AsyncGenerator[T, None]:
        """What `read` gives now, and then whenever that differs. Close it with `aclosing`.

        The first follower's `read` serves all who give an equal key, so check each one's rights beforehand.
        """
        watch = self._watches.get(key)
        if watch is None or watch.task.done():
            watch = self._watches[key] = _Watch(self._bus, topics, read)
        watch.followers += 1
        try:
            async with aclosing(watch.states()) as states:
                async for state in states:
                    yield state
        finally:
            watch.followers -= 1
            if not watch.followers:
                watch.task.cancel()
                if self._watches.get(key) is watch:
                    del self._watches[key]
