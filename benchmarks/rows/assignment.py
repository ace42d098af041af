"""From sending an assignment to the first instruction of the agent's process. Ours goes through `wakeboard worker`."""

import asyncio
import statistics
from functools import partial
from time import perf_counter

from benchmarks.contenders.base import Board, Contender
from benchmarks.contenders.hermes import Hermes
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line, Sample
from benchmarks.rows import lifecycles

ORDER = 20
AGENTS = 8
REST_SECONDS = 0.025
STARTS_A_SECOND = 25
# A 99th percentile needs more samples than a median, so its turn is this many times as long.
LONGER = 2.5


async def time_to_start(server: Wakeboard | Hermes, board: Board, connection: Connection, member: str) -> float:
    card = await server.create(connection, board, load.fresh_title())
    started = server.stopwatch.start_of(card)
    sent = perf_counter()
    await server.hand_over(connection, board, card, member)
    elapsed = await started - sent
    await server.finish(connection, board, card)
    expect(server.stopwatch.unexpected, [])
    return elapsed


async def prepare_idle(server: Contender, sandbox: str) -> Turn:
    assert isinstance(server, Wakeboard | Hermes)
    settings = {"sandbox": sandbox} if isinstance(server, Wakeboard) else {}  # Hermes has none.
    board = await server.running_board(AGENTS, **settings)

    async def timed(connection: Connection) -> float:
        await asyncio.sleep(REST_SECONDS)
        board.members.append(board.members.pop(0))
        return await time_to_start(server, board, connection, board.members[0])

    return partial(load.median_ms, server, timed)


async def prepare_loaded(server: Wakeboard) -> Turn:
    board = await server.running_board(AGENTS)
    lifecycle = await lifecycles.lifecycle_on_new_board(server)

    async def turn(seconds: float) -> Sample:
        peak = (await load.rate(server, lifecycle, lifecycles.CLIENTS, seconds / 2)).value
        await server.settle()
        durations: list[float] = []

        async def record(connection: Connection, client: int) -> None:
            durations.append(await time_to_start(server, board, connection, board.members[client]))

        await load.together(
            [
                load.paced(server, lifecycle, lifecycles.CLIENTS, peak / 2, seconds * LONGER),
                load.paced(server, record, AGENTS, STARTS_A_SECOND, seconds * LONGER),
            ]
        )
        return Sample(statistics.quantiles(durations, n=100, method="inclusive")[98] * 1000)

    return turn


async def run(bench: Bench) -> list[Line]:
    server = await bench.shared(Wakeboard)
    bare, hermes = await bench.compare([Wakeboard, Hermes], partial(prepare_idle, sandbox="none"))
    hermes.name += ", dispatched by hand"
    async with server.awake():
        await server.stop_workers()
    (sandboxed,) = await bench.compare([Wakeboard], partial(prepare_idle, sandbox="private"))
    async with server.awake():
        await server.stop_workers()
    (loaded,) = await bench.compare([Wakeboard], prepare_loaded)
    async with server.awake():
        await server.stop_workers()
    return [
        Line("assignment to the agent's first instruction, median, no sandbox", "ms", bare, hermes, at_most=0.5),
        Line("the same in the default sandbox", "ms", sandboxed),
        Line("the same, p99 at half of peak load", "ms", loaded, at_most=100),
    ]
