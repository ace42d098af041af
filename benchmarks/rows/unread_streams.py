"""The server's peak memory while one key's event streams are never read: a few large ones, and very many small ones.

Every round has a new server, because a process does not give memory back.
"""

import asyncio
import socket
from contextlib import ExitStack
from typing import NamedTuple

import msgspec

from benchmarks.contenders.wakeboard import CREATE, Wakeboard
from benchmarks.harness.bench import Bench
from benchmarks.harness.checks import expect
from benchmarks.harness.http import LOOPBACK
from benchmarks.harness.results import Line, Sample, Series

ORDER = 81
CURSOR = "query ($board: ID) { board(ref: $board) { cursor } }"
BODY = "x" * 20_000
# Long enough for the server to find the streams stalled and cut them, round after round.
WATCH_SECONDS = 8


class Case(NamedTuple):
    streams: int
    bodies_an_event: int
    cards: int
    most_megabytes: int
    # Each stream has a document of its own, so that none shares a rendering, and starts behind all the cards.
    resumes: bool = False


CASES = {"2 MB": Case(15, 100, 64, 400, resumes=True), "20 KB": Case(10_000, 1, 200, 900)}


async def peak_bytes(server: Wakeboard, case: Case, streams: int, seconds: float) -> int:
    board, loop = await server.new_board(), asyncio.get_running_loop()
    fields = " ".join(f"b{n}: body" for n in range(case.bodies_an_event))
    async with server.connections(1) as (connection,):
        cursor = (await server.execute(connection, CURSOR, board=board.id))["board"]["cursor"]

    async def subscribe(number: int) -> None:
        source = f'boardChanged(board: "{board.id}", after: "{cursor}")'
        name = f"Own{number}" if case.resumes else "Shared"
        body = msgspec.json.encode({"query": f"subscription {name} {{ {source} {{ card {{ {fields} }} }} }}"})
        head = (
            f"POST /graphql HTTP/1.1\r\nhost: {LOOPBACK}\r\nauthorization: Bearer {server.token}\r\n"
            f"accept: text/event-stream\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        )
        stream = stack.enter_context(socket.socket())
        # Small buffers and segments, or the kernel would hold megabytes a stream in the server's place.
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        stream.setblocking(False)
        await loop.sock_connect(stream, (LOOPBACK, server.port))
        await loop.sock_sendall(stream, head.encode() + body)
        expect(await loop.sock_recv(stream, 12), b"HTTP/1.1 200")

    async def open_streams() -> None:
        for first in range(0, streams, 500):
            await asyncio.gather(*map(subscribe, range(first, min(first + 500, streams))))

    async def write_cards() -> None:
        async with server.connections(8) as connections:
            for _ in range(case.cards // len(connections)):
                await asyncio.gather(
                    *(server.mutate(each, CREATE, board=board.id, title="Large", body=BODY) for each in connections)
                )

    async def play() -> None:
        for step in (write_cards, open_streams) if case.resumes else (open_streams, write_cards):
            await step()
        await asyncio.sleep(seconds)

    with ExitStack() as stack:
        playing, peak = asyncio.create_task(play()), 0
        while not playing.done():
            peak = max(peak, server.program.resident_bytes())
            await asyncio.wait([playing], timeout=0.01)
        playing.result()
        return peak


async def run(bench: Bench) -> list[Line]:
    lines = []
    for size, case in CASES.items():
        streams, peaks = bench.size(case.streams), Series(Wakeboard.name)
        for _ in range(bench.options.rounds):
            async with bench.fresh(Wakeboard(bench)) as server, server.awake(), asyncio.timeout(240):
                peak = await peak_bytes(server, case, streams, 1 if bench.options.small else WATCH_SECONDS)
            peaks.samples.append(Sample(peak / 1e6))
        work = f"peak memory, {streams:,} unread streams of {size} an event"
        lines.append(Line(work, "MB", peaks, at_most=case.most_megabytes))
    return lines
