"""The network for `Client`. It runs `AsyncTransport` on a background event loop, and blocks until each step is done.

So the caller needs no event loop, and may be inside one of its own, as in a notebook.
"""

import asyncio
import os
import threading
import time
from collections.abc import Coroutine
from contextlib import aclosing
from functools import cache
from typing import Any, TypeVar

from wakeboard.client.transport import Stream, Transfer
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

    async def transfer(self, url: str, request: Transfer, timeout: float) -> tuple[int, bytes]:
        async def transfer_once() -> tuple[int, bytes]:
            async with aclosing(AsyncTransport()) as transport:
                return await transport.transfer(url, request, timeout)

        return _wait_for(transfer_once())

    async def subscribe(self, url: str, init: str, request: str) -> Stream:
        results: asyncio.Queue[dict[str, Any] | Exception | None] = asyncio.Queue(_READ_AHEAD)

        async def read_ahead() -> None:
            """aiohttp answers the server's pings only while it is asked for a message, and the caller may be busy."""
            try:
                async with (
                    aclosing(AsyncTransport()) as transport,
                    aclosing(transport.subscribe(url, init, request)) as subscription,
                ):
                    async for result in subscription:
                        await results.put(result)
                await results.put(None)
            except Exception as error:
                await results.put(error)

        reader = asyncio.run_coroutine_threadsafe(read_ahead(), _background_loop(os.getpid()))
        try:
            while (result := _wait_for(results.get())) is not None:
                if isinstance(result, Exception):
                    raise result
                yield result
        finally:
            # Without waiting: the garbage collector may get here on the loop's own thread, or after that has stopped.
            reader.cancel()

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def aclose(self) -> None:
        pass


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
