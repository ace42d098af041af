"""One worker's runs print 20 lines a second each, and a subscriber follows one of them.

A line is timed from the write to its program's pipe until it arrives on the WebSocket. Card writes are those of
`writes_one_board`, on the runs' own board, first while all the runs are silent and then while all print.
"""

import asyncio
import os
import statistics
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from time import perf_counter

from benchmarks.contenders.printing import Batch, Printer, following, printers
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import load
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line, Sample, Series

ORDER = 96
RUNS = 200
LINES_A_SECOND = 20
CLIENTS = 32
NEWEST = "query ($id: ID!) { session(id: $id) { output(last: 1) { nodes { text } } } }"


class Lines:
    """Prints numbered lines, and checks that those of the first run arrive once and in order."""

    def __init__(self, runs: list[Printer]) -> None:
        self.delays: list[float] = []
        self._runs = runs
        self._printed_at: list[float] = []
        self._received = 0

    def receive(self, batch: Batch) -> None:
        now = perf_counter()
        for line in "".join(entry["text"] for entry in batch["entries"]).splitlines():
            expect(int(line), self._received)
            self.delays.append(now - self._printed_at[self._received])
            self._received += 1

    @asynccontextmanager
    async def printing(self, server: Wakeboard, how_many: int) -> AsyncIterator[None]:
        """Afterwards, waits until the server has the last line of each run."""
        self.delays.clear()
        last_lines: dict[str, str] = {}
        task = asyncio.create_task(self._print(self._runs[:how_many], last_lines))
        try:
            yield
        finally:
            if not task.cancel():
                task.result()
        async with server.connections(1) as (connection,):
            for session_id, line in last_lines.items():
                while self._received < len(self._printed_at) or not await _ends_with(
                    server, connection, session_id, line
                ):
                    await asyncio.sleep(0.02)

    async def _print(self, runs: list[Printer], last_lines: dict[str, str]) -> None:
        """The runs take turns on a timetable, which catches up when it is late."""
        start = perf_counter()
        for turn in count():
            if (early := start + turn / len(runs) / LINES_A_SECOND - perf_counter()) > 0:
                await asyncio.sleep(max(early, 0.002))
            run = runs[turn % len(runs)]
            line = last_lines[run.session_id] = f"{len(self._printed_at):<79}\n"
            if run is runs[0]:
                self._printed_at.append(perf_counter())
            os.write(run.pipe, line.encode())


async def _ends_with(server: Wakeboard, connection: Connection, session_id: str, line: str) -> bool:
    nodes = (await server.execute(connection, NEWEST, id=session_id))["session"]["output"]["nodes"]
    return any(node["text"].endswith(line) for node in nodes)


async def run(bench: Bench) -> list[Line]:
    runs, seconds = bench.size(RUNS), bench.options.seconds
    alone, together, noisy, silent = (Series(name) for name in [Wakeboard.name] * 3 + ["with no output"])
    async with bench.fresh(Wakeboard(bench)) as server, server.awake():
        board = await server.new_board(cards=100, members=1)

        async def write(connection: Connection, client: int) -> None:
            await server.retitle(connection, board, board.cards[client], load.fresh_title())

        async with (
            asyncio.timeout(180 + 10 * seconds * bench.options.rounds),
            printers(server, board.members[0], runs) as started,
            following(server, started[0].session_id, (lines := Lines(started)).receive),
        ):
            await load.rate(server, write, CLIENTS, seconds / 2)
            for _ in range(bench.options.rounds):
                for series, how_many in (alone, 1), (together, runs):
                    async with lines.printing(server, how_many):
                        await asyncio.sleep(seconds)
                    series.samples.append(Sample(statistics.median(lines.delays) * 1000))
                silent.samples.append(await load.rate(server, write, CLIENTS, seconds))
                async with lines.printing(server, runs):
                    noisy.samples.append(await load.rate(server, write, CLIENTS, seconds))
    return [
        Line("a line of output, from its program to a subscriber", "ms", alone, at_most=100),
        Line(f"a line of output while {runs} runs print", "ms", together, at_most=100),
        Line(f"writes on one board while {runs} runs print", "/s", noisy, silent, at_least=0.7),
    ]
