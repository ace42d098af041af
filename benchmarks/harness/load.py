"""Ways to put work on a contender. Each is bounded by time, and the first wrong answer ends it."""

import asyncio
import itertools
import statistics
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from time import perf_counter
from typing import Any

from benchmarks.contenders.base import Contender
from benchmarks.harness.checks import ServerError
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Sample

# Does one unit of work as client number N, and raises unless the answer is right.
Operation = Callable[[Connection, int], Awaitable[object]]

_serial = itertools.count()


def fresh_title() -> str:
    """A title that no earlier answer can hold. Paperclip also merges cards of equal title."""
    return f"Check the figures in section {next(_serial)}"


def until(deadline: float) -> Iterator[None]:
    """For a loop that runs at least once: on a busy machine, a short turn can be over before it begins."""
    yield
    while perf_counter() < deadline:
        yield


async def together(jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
    """Unlike `gather`, leaves nothing running after a failure."""
    async with asyncio.TaskGroup() as group:
        for job in jobs:
            group.create_task(job)


async def rate(server: Contender, operation: Operation, clients: int, seconds: float) -> Sample:
    """Operations a second. Each client starts its next when its last is answered; those under way at the end finish."""
    done = 0

    async def repeat(connection: Connection, client: int) -> None:
        nonlocal done
        for _ in until(deadline):
            # Hermes now and then fails a request under this load. That costs a peer the operation, not its figure.
            with suppress(*[ServerError] * server.is_peer):
                await operation(connection, client)
                done += 1

    async with server.connections(clients) as connections:
        cpu, start = server.cpu(), perf_counter()
        deadline = start + seconds
        await together(repeat(connection, client) for client, connection in enumerate(connections))
        return Sample(done / (perf_counter() - start), server.cpu().each(cpu, done))


async def rate_after(
    server: Contender, before: Operation, operation: Operation, clients: int, seconds: float
) -> Sample:
    """Operations a second, when all clients first do `before` with the stopwatch stopped. CPU time covers both."""
    done, timed = 0, 0.0
    async with server.connections(clients) as connections:

        async def everyone(step: Operation) -> None:
            await asyncio.gather(*(step(connection, client) for client, connection in enumerate(connections)))

        cpu, deadline = server.cpu(), perf_counter() + seconds
        for _ in until(deadline):
            await everyone(before)
            start = perf_counter()
            await everyone(operation)
            timed += perf_counter() - start
            done += clients
        return Sample(done / timed, server.cpu().each(cpu, done))


async def paced(server: Contender, operation: Operation, clients: int, per_second: float, seconds: float) -> None:
    """Starts operations on a timetable, catching up when late."""
    total = max(2, round(per_second * seconds))

    async def keep_time(connection: Connection, client: int) -> None:
        for number in range(client, total, clients):
            await asyncio.sleep(max(0, start + number / per_second - perf_counter()))
            await operation(connection, client)

    async with server.connections(clients) as connections:
        start = perf_counter()
        await together(keep_time(connection, client) for client, connection in enumerate(connections))


async def median_ms(server: Contender, timed: Callable[[Connection], Awaitable[float]], seconds: float) -> Sample:
    """The median of the durations that `timed` returns, with one client that repeats it."""
    durations: list[float] = []

    async def record(connection: Connection, client: int) -> None:
        durations.append(await timed(connection))

    sample = await rate(server, record, 1, seconds)
    return Sample(statistics.median(durations) * 1000, sample.cpu)
