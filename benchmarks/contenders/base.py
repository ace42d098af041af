"""What the harness needs of any contender, and the verbs in which rows describe their work."""

import asyncio
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import msgspec

from benchmarks.harness.checks import WrongAnswer
from benchmarks.harness.http import Connection
from benchmarks.harness.processes import Program, cpu_seconds
from benchmarks.harness.results import Cpu
from tests.support import free_port

if TYPE_CHECKING:
    from benchmarks.harness.bench import Bench

BRIEF = "Compare each figure with its source, and list those that differ."
COMMENT = "Half of them are checked."
NOTE = "All figures agree."


@dataclass
class Board:
    id: str
    cards: list[str] = field(default_factory=list)
    members: list[str] = field(default_factory=list)


class Listed(msgspec.Struct):
    """The part of a listed card that is checked."""

    id: str
    title: str


class Contender:
    """One server process. Each verb checks its answer; a contender has only those that its rows use."""

    name: str
    is_peer: ClassVar[bool] = True
    program: Program

    def __init__(self, bench: "Bench") -> None:
        self.bench = bench
        self.home = bench.new_folder()
        self.port = free_port()
        self.headers: dict[str, str] = {}
        self.cleanup = AsyncExitStack()

    async def start(self) -> None:
        raise NotImplementedError

    async def launch(self, argv: Sequence[str | Path], env: dict[str, str], ready: str) -> None:
        """Runs the server, and waits until a GET of `ready` succeeds."""
        self.program = Program(argv, self.home, env)
        self.cleanup.push_async_callback(self.program.stop)
        async with asyncio.timeout(300):
            while True:
                self.program.check_alive()
                try:
                    async with self.connections(1) as (connection,):
                        await connection.send("GET", ready)
                    return
                except (OSError, WrongAnswer):
                    await asyncio.sleep(0.05)

    @asynccontextmanager
    async def awake(self) -> AsyncIterator[None]:
        """Outside this block the process is frozen, so that its timers take nothing from another's turn."""
        self.program.check_alive()
        self.program.thaw()
        try:
            yield
        finally:
            self.program.freeze()

    async def settle(self) -> None:
        """Gives overdue timers, and work left from the last turn, up to two seconds to finish."""
        for _ in range(40):
            before = cpu_seconds(self.program.pid)
            await asyncio.sleep(0.05)
            if cpu_seconds(self.program.pid) - before < 0.005:
                return

    @asynccontextmanager
    async def connections(self, count: int) -> AsyncIterator[list[Connection]]:
        opened: list[Connection] = []
        try:
            for _ in range(count):
                opened.append(await Connection.open(self.port, self.headers))
            yield opened
        finally:
            for connection in opened:
                connection.close()

    def cpu(self) -> Cpu:
        return Cpu(cpu_seconds(self.program.pid), cpu_seconds(self.bench.storage.postgres_pid), time.process_time())

    async def new_board(self, cards: int = 0, members: int = 0) -> Board:
        """A board with that many unassigned cards, and that many agents, whom nothing runs."""
        raise NotImplementedError

    async def create(self, connection: Connection, board: Board, title: str) -> str:
        raise NotImplementedError

    async def assign(self, connection: Connection, board: Board, card: str, member: str) -> None:
        raise NotImplementedError

    async def comment(self, connection: Connection, board: Board, card: str) -> None:
        raise NotImplementedError

    async def finish(self, connection: Connection, board: Board, card: str) -> None:
        raise NotImplementedError

    async def retitle(self, connection: Connection, board: Board, card: str, title: str) -> None:
        raise NotImplementedError

    async def read(self, connection: Connection, board: Board) -> bytes:
        """The first 100 cards, undecoded and unchecked: pass them to `listed`."""
        raise NotImplementedError

    def listed(self, answer: bytes) -> Sequence[Listed]:
        raise NotImplementedError
