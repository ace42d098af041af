"""A run that prints 1 GB as fast as it can, and reading a run of 50,000 lines that are an entry each.

Memory is the peak of each process. The table's size includes its indexes, and the rows that vacuum has yet to reclaim.
"""

import asyncio
from time import perf_counter

from benchmarks.contenders import sessions
from benchmarks.contenders.printing import Batch, following, worker_of
from benchmarks.contenders.wakeboard import Wakeboard, mutation
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.results import Line, Sample, Series

ORDER = 97
FLOOD_BYTES = 1_000_000_000
LINES = 50_000
APPEND = mutation("appendOutput", "OutputAppended", "added")
SIZES = "SELECT sum(length(text)), pg_total_relation_size('output_entries') FROM output_entries"


async def flood(server: Wakeboard, size: int) -> list[float]:
    """In megabytes: the worker's memory, the server's, the text that is kept, and its table."""
    (agent,) = (await server.new_board(members=1)).members
    # Random text, which PostgreSQL cannot compress.
    script = f"echo first; base64 /dev/urandom | head -c {size}; echo last"
    ends: list[str] = []
    ended, peaks = asyncio.Event(), [0, 0]

    def receive(batch: Batch) -> None:
        if text := "".join(entry["text"] for entry in batch["entries"]):
            ends[:] = [ends[0], ends[1][-100:] + text] if ends else [text, text]
        if batch["ended"]:
            ended.set()

    async with server.connections(1) as (connection,):
        session_id = (await server.mutate(connection, sessions.CREATE, agent=agent, message="Go"))["session"]["id"]
    async with following(server, session_id, receive), worker_of(server, agent, script, 1) as worker:
        while not ended.is_set():
            worker.check_alive()
            peaks = [
                max(peak, each.resident_bytes()) for peak, each in zip(peaks, (worker, server.program), strict=True)
            ]
            await asyncio.sleep(0.05)
    expect((ends[0][:6], ends[1].endswith("last\n[wakeboard] The run ended: end_turn\n")), ("first\n", True))
    async with server.database.connect() as sql:
        (stored,) = await sql.fetch(SIZES)
    return [figure / 1e6 for figure in (*peaks, *stored)]


async def read_whole(server: Wakeboard, count: int) -> float:
    """Milliseconds from connecting until a subscriber has every line."""
    (agent,) = (await server.new_board(members=1)).members
    lines = [f"{number:<79}\n" for number in range(count)]
    async with server.connections(1) as (connection,):
        session_id = (await sessions.start(server, connection, agent)).id
        for offset in range(0, count, 2_000):
            entries = [{"kind": "PROGRAM", "text": line} for line in lines[offset : offset + 2_000]]
            await server.mutate(
                connection, APPEND, runs=[{"sessionId": session_id, "offset": offset, "entries": entries}]
            )
    received: list[str] = []
    has_all = asyncio.Event()

    def receive(batch: Batch) -> None:
        received.extend(entry["text"] for entry in batch["entries"])
        if len(received) >= count:
            has_all.set()

    start = perf_counter()
    async with following(server, session_id, receive):
        await has_all.wait()
        took = perf_counter() - start
    expect(received, lines)
    return took * 1000


async def run(bench: Bench) -> list[Line]:
    size, count = bench.size(FLOOD_BYTES), bench.size(LINES)
    worker, serving, kept, table, reading = series = [Series(Wakeboard.name) for _ in range(5)]
    for _ in range(bench.options.rounds):
        async with bench.fresh(Wakeboard(bench)) as server, server.awake(), asyncio.timeout(300):
            figures = [*await flood(server, size), await read_whole(server, count)]
        for each, figure in zip(series, figures, strict=True):
            each.samples.append(Sample(figure))
    work = f"a run prints {size / 1e6:,.0f} MB"
    return [
        Line(f"{work}, the worker's memory", "MB", worker, at_most=200),
        Line(f"{work}, the server's memory", "MB", serving, at_most=300),
        Line(f"{work}, text kept", "MB", kept, at_most=10.5),
        Line(f"{work}, its table before vacuum", "MB", table, at_most=200),
        Line(f"streaming a run of {count:,} lines", "ms", reading, at_most=1_000),
    ]
