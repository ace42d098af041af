"""The SDK's transport, over the pipes of a program that the worker has started in its sandbox."""

import asyncio
from collections.abc import Callable

from wakeboard.worker.runners.coding.events import Event


class Channel:
    def __init__(self, write: Callable[[Event], None]) -> None:
        self._write = write
        self._incoming: asyncio.Queue[Event | None] = asyncio.Queue()

    def feed(self, message: Event | None) -> None:
        """None ends the stream."""
        self._incoming.put_nowait(message)

    async def send(self, message: Event) -> None:
        self._write(message)

    async def receive(self) -> Event | None:
        return await self._incoming.get()

    async def close(self) -> None:
        """The pipes are closed with the process."""
