"""Serving the app in several processes that share one port. Run as a module, this is one of them."""

import asyncio
import logging
import os
import pickle
import socket
import sys
import tempfile
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from prometheus_client.multiprocess import mark_process_dead

from wakeboard.errors import UserError
from wakeboard.server.logs import configure_logging
from wakeboard.server.signals import run_until_stopped
from wakeboard.settings import Settings

log = logging.getLogger(__name__)


@asynccontextmanager
async def serving_in_replicas(settings: Settings, listener: socket.socket, count: int) -> AsyncIterator[None]:
    """Keep `count` processes serving for the length of the block, then drain them all."""
    with tempfile.TemporaryDirectory(prefix="wakeboard-metrics-") as metrics_dir:
        replicas = [_Replica(settings, listener, metrics_dir) for _ in range(count)]
        keepers: list[asyncio.Task[None]] = []
        try:
            for replica in replicas:
                await replica.start()
            for replica in replicas:
                if not await replica.became_ready():
                    raise UserError("The server could not start. The log above says why.")
            keepers = [asyncio.create_task(replica.keep_alive()) for replica in replicas]
            yield
        finally:
            for keeper in keepers:
                keeper.cancel()
            listener.close()
            await asyncio.gather(*(replica.stop() for replica in replicas))


class _Replica:
    def __init__(self, settings: Settings, listener: socket.socket, metrics_dir: str) -> None:
        self.settings, self.listener, self.metrics_dir = settings, listener, metrics_dir
        self.process: Process | None = None

    async def start(self) -> None:
        port = self.listener.fileno()
        self.process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", __name__, str(port)),
            stdin=PIPE,
            stdout=PIPE,
            pass_fds=[port],
            env=os.environ | {"PROMETHEUS_MULTIPROC_DIR": self.metrics_dir},
            start_new_session=True,  # Ctrl-C is for the parent, which stops its worker first.
        )
        assert self.process.stdin
        self.process.stdin.write(pickle.dumps(self.settings))

    async def became_ready(self) -> bool:
        assert self.process and self.process.stdout
        return bool(await self.process.stdout.readline())

    async def keep_alive(self) -> None:
        while self.process:
            status = await self.process.wait()
            mark_process_dead(self.process.pid, self.metrics_dir)  # type: ignore[no-untyped-call]
            log.error("Server process %d ended with status %d. Starting another.", self.process.pid, status)
            await asyncio.sleep(1)
            await self.start()

    async def stop(self) -> None:
        if self.process and self.process.stdin:
            self.process.stdin.close()
            await self.process.wait()


async def _serve_until_input_ends(settings: Settings, listener: socket.socket) -> None:
    """The parent stops this process by closing its standard input, which also happens if the parent dies."""
    from wakeboard.server.process import serving

    ended = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(ended), sys.stdin)
    async with serving(settings, listener):
        print("ready", flush=True)
        await ended.read()


if __name__ == "__main__":
    inherited: Settings = pickle.load(sys.stdin.buffer)
    configure_logging(inherited)
    run_until_stopped(_serve_until_input_ends(inherited, socket.socket(fileno=int(sys.argv[1]))))
