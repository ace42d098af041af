"""Serving the app in this process."""

import asyncio
import gc
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial

import uvicorn

from wakeboard.app import create_app
from wakeboard.errors import UserError
from wakeboard.server.connections import Connections
from wakeboard.server.listening import BACKLOG
from wakeboard.server.protocol import LimitedProtocol
from wakeboard.server.requests import RequestIds
from wakeboard.settings import Settings

MAX_MESSAGE_BYTES = 1024 * 1024
# Longer than clients and proxies keep an idle connection, so that we never close one as they reuse it.
KEEP_ALIVE_SECONDS = 75


class _Uvicorn(uvicorn.Server):
    """Neither handles signals nor exits, since the caller must stop the worker before it and the services after it."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.settled = asyncio.Event()

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            with suppress(SystemExit):
                await super().serve(sockets)
        finally:
            self.settled.set()

    async def main_loop(self) -> None:
        self.settled.set()
        await super().main_loop()


@asynccontextmanager
async def serving(settings: Settings, listener: socket.socket) -> AsyncIterator[None]:
    """Serve for the length of the block, then drain."""
    connections = Connections(settings.max_connections)
    draining = asyncio.Event()
    config = uvicorn.Config(
        RequestIds(create_app(settings, connections, draining), access_log=settings.access_log),
        http=partial(LimitedProtocol, connections),  # type: ignore[arg-type]
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        backlog=BACKLOG,
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,  # Compression would cost memory for each subscriber and CPU for each event.
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.drain_seconds,
    )
    server = _Uvicorn(config)
    task = asyncio.create_task(server.serve([listener]))
    watching = asyncio.create_task(connections.keep_cutting_unread())
    try:
        await server.settled.wait()
        if not server.started:
            raise UserError("The server could not start. The log above says why.")
        # By default garbage is collected whenever 700 more objects are alive, which a few requests in flight exceed.
        gc.freeze()
        gc.set_threshold(10_000, 5, 5)
        yield
    finally:
        server.should_exit = connections.stopping = True
        draining.set()
        try:
            await task
        finally:
            watching.cancel()
