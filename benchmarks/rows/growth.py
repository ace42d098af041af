"""The same work on a small installation, on one with a large board, and on one with many boards.

Each has a server and a database of its own. The work is done on one board; the others hold ten cards each.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from datetime import timedelta
from functools import partial
from time import perf_counter

import msgspec

from benchmarks.contenders import seeding
from benchmarks.contenders.base import Board
from benchmarks.contenders.graphql import CARD_FIELDS
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line, Sample
from benchmarks.harness.websocket import Subscriber
from wakeboard.clock.runner import Clock
from wakeboard.models.wiring import open_store

ORDER = 90
# There are twelve series here, and medians settle sooner than rates do.
SHORTER = 0.3
FIRST_PAGE = f"""query FirstPage($board: ID) {{
  board(ref: $board) {{ counts {{ todo doing blocked done }} cards {{ totalCount nodes {{ {CARD_FIELDS} }} }} }}
}}"""
SESSION_QUEUED = "subscription Gateway($agents: [String!]) { sessionQueued(agents: $agents) { id cardId } }"


class Installation(Wakeboard):
    def __init__(self, bench: Bench, cards: int, boards: int) -> None:
        super().__init__(bench)
        self.cards, self.boards = cards, boards
        self.name = f"{cards:,} cards, {boards:,} boards"

    async def start(self) -> None:
        await super().start()
        self.board = await self.new_board(cards=self.cards, members=1)
        other = await self.new_board(cards=10)
        async with self.database.connect() as sql:
            await seeding.copy_board(sql, other.id, self.boards - 2)
            # Or PostgreSQL would do these by itself, in somebody's turn.
            await sql.execute("VACUUM ANALYZE")
            await sql.execute("CHECKPOINT")

    async def time_write(self, connection: Connection, title: str) -> float:
        start = perf_counter()
        await self.retitle(connection, self.board, self.board.cards[0], title)
        return perf_counter() - start


async def writes(server: Installation, seconds: float) -> Sample:
    return await load.median_ms(server, lambda connection: server.time_write(connection, load.fresh_title()), seconds)


async def first_pages(server: Installation, seconds: float) -> Sample:
    async def timed(connection: Connection) -> float:
        title = load.fresh_title()
        await server.time_write(connection, title)  # So that no cache can answer.
        start = perf_counter()
        board = (await server.execute(connection, FIRST_PAGE, board=server.board.id))["board"]
        elapsed = perf_counter() - start
        nodes = board["cards"]["nodes"]
        expect((board["counts"]["todo"], len(nodes), nodes[0]["title"]), (server.cards, min(50, server.cards), title))
        return elapsed

    return await load.median_ms(server, timed, seconds)


async def time_wakes(server: Wakeboard, board: Board, seconds: float) -> Sample:
    """From sending an assignment until a gateway hears of its session."""
    heard = asyncio.Queue[bytes | Exception]()

    async def timed(connection: Connection) -> float:
        card = await server.create(connection, board, load.fresh_title())
        start = perf_counter()
        await server.assign(connection, board, card, board.members[0])
        message = await heard.get()
        elapsed = perf_counter() - start
        if isinstance(message, Exception):
            raise message
        expect(msgspec.json.decode(message)["payload"]["data"]["sessionQueued"]["cardId"], card)
        await server.finish(connection, board, card)
        return elapsed

    gateway = Subscriber(heard.put_nowait, heard.put_nowait)
    try:
        await gateway.subscribe(server.port, server.headers, SESSION_QUEUED, {"agents": board.members})
        return await load.median_ms(server, timed, seconds)
    finally:
        gateway.close()


async def idle_sweeps(server: Installation, seconds: float) -> Sample:
    """No request can ask for the clock's periodic pass, so this process makes it, on the server's database."""
    async with open_store(server.database.url, server.bench.storage.services.redis_url) as store:
        clock = Clock(store, timedelta(seconds=5))

        async def timed(connection: Connection) -> float:
            start = perf_counter()
            await clock.make_pass()
            return perf_counter() - start

        return await load.median_ms(server, timed, seconds)


Work = Callable[[Installation, float], Awaitable[Sample]]
WORK: dict[str, Work] = {
    "idle sweep": idle_sweeps,
    "a write": writes,
    "first page with counts": first_pages,
    "wake": lambda server, seconds: time_wakes(server, server.board, seconds),
}


async def prepare(work: Work, server: Installation) -> Turn:
    return lambda seconds: work(server, seconds * SHORTER)


async def run(bench: Bench) -> list[Line]:
    cards, boards = bench.size(1000), bench.size(100)
    sizes = [(cards, boards), (bench.size(100_000), boards), (cards, bench.size(10_000))]
    lines = []
    async with AsyncExitStack() as stack:
        servers = [await stack.enter_async_context(bench.fresh(Installation(bench, *size))) for size in sizes]
        for name, work in WORK.items():
            small, large, many = await bench.compare(servers, partial(prepare, work))
            lines.append(Line(f"{name}, with {servers[1].cards:,} cards on the board", "ms", large, small, at_most=1.5))
            lines.append(Line(f"{name}, with {servers[2].boards:,} boards", "ms", many, small, at_most=1.5))
    return lines
