"""Redis pub/sub between servers. It may lose any message, so listeners are also told when to poll PostgreSQL."""

import asyncio
import logging
import secrets
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import Self, TypeVar

from redis.asyncio import Redis
from redis.asyncio.client import PubSub

from wakeboard.models.errors import Unavailable

T = TypeVar("T")

log = logging.getLogger(__name__)

# Given a message, or b"" for "something may have happened: read PostgreSQL".
Listener = Callable[[bytes], None]

# How often every listener is told to poll, in case a message was lost.
BACKSTOP_SECONDS = 2.0
_RETRY_SECONDS = 0.5
_QUIET_SECONDS = 5
_ANSWER_SECONDS = 10
_OUTBOX_SIZE = 1_000
_ORIGIN_BYTES = 8


@asynccontextmanager
async def _running(*work: Coroutine[None, None, None]) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Not a TaskGroup, which cancels once: on Python 3.11, the `wait_for` inside redis-py can swallow that."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        yield tasks
    finally:
        ended = asyncio.gather(*tasks, return_exceptions=True)

        def cancel_until_ended() -> None:
            if [task for task in tasks if task.cancel()]:
                asyncio.get_running_loop().call_later(0.1, cancel_until_ended)

        cancel_until_ended()
        await ended


class Bus:
    def __init__(self, redis: Redis, installation_id: str) -> None:
        self.connected = False
        self._redis = redis
        # Channels ignore Redis's database number, so installations that share a Redis are told apart by name.
        self._prefix = f"wakeboard:{installation_id}:"
        self._origin = secrets.token_bytes(_ORIGIN_BYTES)
        self._listeners: dict[str, set[Listener]] = {}
        self._topics_changed = asyncio.Event()
        self._outbox: deque[tuple[str, bytes]] = deque(maxlen=_OUTBOX_SIZE)
        self._outbox_filled = asyncio.Event()

    @classmethod
    @asynccontextmanager
    async def open(cls, url: str, installation_id: str) -> AsyncIterator[Self]:
        async with (
            Redis.from_url(url, socket_connect_timeout=5, socket_timeout=_ANSWER_SECONDS) as redis,
            # `_send` times a whole batch. A timer for each reply would be nearly half of what a message costs.
            Redis.from_url(url, socket_connect_timeout=5, socket_timeout=None) as publisher,
        ):
            bus = cls(redis, installation_id)
            async with _running(bus._send(publisher), bus._receive(), bus._backstop()):
                yield bus

    def send(self, topic: str, message: bytes) -> None:
        """To the other servers."""
        self._outbox.append((topic, message))
        self._outbox_filled.set()

    def signal(self, topic: str, about: bytes = b"") -> None:
        """Have the topic's watchers, here and elsewhere, look again."""
        self._deliver(topic, about)
        self.send(topic, about)

    @contextmanager
    def listening(self, topic: str, listener: Listener) -> Iterator[None]:
        if topic not in self._listeners:
            self._topics_changed.set()
        listeners = self._listeners.setdefault(topic, set())
        listeners.add(listener)
        try:
            yield
        finally:
            listeners.discard(listener)
            if not listeners:
                del self._listeners[topic]
                self._topics_changed.set()

    async def watch(self, topic: str) -> AsyncGenerator[None, None]:
        """Yields at once, and then whenever it is worth reading PostgreSQL again. Close it with `aclosing`."""
        signalled = asyncio.Event()
        with self.listening(topic, lambda _: signalled.set()):
            while True:
                yield
                await signalled.wait()
                signalled.clear()

    async def poll(
        self, topic: str, read_news: Callable[[], Awaitable[Iterable[T]]], has_more: Callable[[], bool] = lambda: False
    ) -> AsyncGenerator[T, None]:
        """Yields what `read_news` finds each time that `watch` would yield. Close it with `aclosing`.

        For news that is read a page at a time, `has_more` says whether the last read left some.
        """
        async with aclosing(self.watch(topic)) as moments:
            async for _ in moments:
                with suppress(Unavailable):  # The backstop has it read again.
                    while True:
                        for item in await read_news():
                            yield item
                        if not has_more():
                            break

    def _deliver(self, topic: str, message: bytes) -> None:
        for listener in self._listeners.get(topic, ()):
            listener(message)

    async def _backstop(self) -> None:
        while True:
            await asyncio.sleep(BACKSTOP_SECONDS)
            for topic in self._listeners:
                self._deliver(topic, b"")

    async def _send(self, publisher: Redis) -> None:
        while True:
            await self._outbox_filled.wait()
            self._outbox_filled.clear()
            pipeline = publisher.pipeline(transaction=False)
            while self._outbox:
                topic, message = self._outbox.popleft()
                pipeline.publish(self._prefix + topic, self._origin + message)
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    await pipeline.execute()
            except Exception:
                # Dropping these is safe: the other servers' backstop finds the changes in PostgreSQL.
                await asyncio.sleep(_RETRY_SECONDS)

    async def _receive(self) -> None:
        while True:
            try:
                async with self._redis.pubsub() as pubsub:
                    await pubsub.subscribe(self._prefix)  # Opens the connection while there is no topic yet.
                    self.connected = True
                    async with _running(self._keep_subscribed(pubsub), self._read(pubsub)) as tasks:
                        await next(asyncio.as_completed(tasks))
            except Exception as error:
                if self.connected:
                    log.warning("Lost Redis; changes from other servers arrive later until it is back: %r", error)
                self.connected = False
                await asyncio.sleep(_RETRY_SECONDS)

    async def _keep_subscribed(self, pubsub: PubSub) -> None:
        subscribed: set[str] = set()
        while True:
            self._topics_changed.clear()
            wanted = {self._prefix + topic for topic in self._listeners}
            if wanted - subscribed:
                await pubsub.subscribe(*(wanted - subscribed))
            if subscribed - wanted:
                await pubsub.unsubscribe(*(subscribed - wanted))
            subscribed = wanted
            await self._topics_changed.wait()

    async def _read(self, pubsub: PubSub) -> None:
        while True:
            message = await pubsub.get_message(timeout=_QUIET_SECONDS)
            if message is None:
                # A connection that the network has dropped is quiet too. A live one confirms this.
                await pubsub.subscribe(self._prefix)
                message = await pubsub.get_message(timeout=_QUIET_SECONDS)
            if message is None:
                raise TimeoutError("Redis does not answer")
            topic = message["channel"].decode().removeprefix(self._prefix)
            if message["type"] == "subscribe":
                self._deliver(topic, b"")  # Anything sent before this moment was missed.
            elif message["type"] == "message" and not message["data"].startswith(self._origin):
                self._deliver(topic, message["data"][_ORIGIN_BYTES:])
