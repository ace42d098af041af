"""The network for `Client`. It runs `AsyncTransport` on a background event loop, and blocks until each step is done.

So the caller needs no event loop, and may be inside one of its own, as in a notebook.
"""

import asyncio
import os
import threading
import time
from collections.abc import Coroutine
from contextlib import AsyncExitStack, aclosing
from functools import cache
from typing import Any, TypeVar

from wakeboard.client.errors import ClientError
from wakeboard.client.transport import Socket
from wakeboard.client.transport_async import AsyncTransport

T = TypeVar("T")

_READ_AHEAD = 16


class BlockingTransport:
    """Keeps no connection between calls, so a script need not close its client, and may share it or fork."""

    async def post(self, url: str, body: bytes, headers: dict[str, str], timeout: float) -> tuple[int, bytes]:
        async def post_once() -> tuple[int, bytes]:
            async with aclosing(AsyncTransport()) as transport:
                return await transport.post(url, body, headers, timeout)

        return _wait_for(post_once())

    async def connect(self, url: str) -> Socket:
        return _wait_for(_BlockingSocket().open(url))

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def aclose(self) -> None:
        pass


class _BlockingSocket:
    async def open(self, url: str) -> Socket:
        async with AsyncExitStack() as stack:
            transport = await stack.enter_async_context(aclosing(AsyncTransport()))
            self._socket = await transport.connect(url)
            self._messages: asyncio.Queue[str | ClientError] = asyncio.Queue(_READ_AHEAD)
            self._reader = asyncio.create_task(self._read_ahead(stack.pop_all()))
        return self

    async def _read_ahead(self, transport: AsyncExitStack) -> None:
        """aiohttp answers the server's pings only while it is asked for a message, and the caller may be busy."""
        async with transport:
            try:
                while True:
                    await self._messages.put(await self._socket.receive())
            except ClientError as error:
                await self._messages.put(error)
            finally:
                await self._socket.close()

    async def send(self, text: str) -> None:
        _wait_for(self._socket.send(text))

    async def receive(self) -> str:
        message = _wait_for(self._messages.get())
        if isinstance(message, ClientError):
            raise message
        return message

    async def close(self) -> None:
        # Without waiting: the garbage collector may call this on the loop's own thread, or after that has stopped.
        self._reader.get_loop().call_soon_threadsafe(self._reader.cancel)


def _wait_for(step: Coroutine[Any, Any, T]) -> T:
    future = asyncio.run_coroutine_threadsafe(step, _background_loop(os.getpid()))
    try:
        return future.result()
    finally:
        future.cancel()  # For Ctrl-C.


@cache
def _background_loop(pid: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork does not copy the thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="wakeboard-client", daemon=True).start()
    return loop
