"""All clients read the same page of 100 cards, while eight agents that work on it report their usage.

Each agent reports again as soon as its last report is answered, which is far more often than a real one does. Only the
reads are counted, and CPU time covers both. A read must show all the usage that was acknowledged before it began.
Wakeboard's readers share an answer between two reports; Mercurius has no cache.
"""

import asyncio
from contextlib import nullcontext
from functools import partial

from benchmarks.contenders import sessions
from benchmarks.contenders.documents import PAGES, PageRequest
from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.contenders.mercurius import Mercurius
from benchmarks.contenders.wakeboard import Wakeboard, mutation
from benchmarks.contenders.working_board import expect_our_answer, working_board
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import WrongAnswer, expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line, Sample

ORDER = 41
CLIENTS = 32
HEARTBEAT = mutation("heartbeat", "SessionChanged", "session { id }")
TOKENS_A_REPORT = 100


async def start_queued_sessions(server: GraphQLContender, board_id: str) -> list[str]:
    ours = await server.bench.shared(Wakeboard)
    async with ours.database.connect() as sql:
        queued = "SELECT id FROM sessions WHERE board_id = $1 AND status = 'QUEUED' AND card_id IS NOT NULL"
        session_ids = [row["id"] for row in await sql.fetch(queued, board_id)]
    async with nullcontext() if server is ours else ours.awake(), ours.connections(1) as (connection,):
        for session_id in session_ids:
            await ours.mutate(connection, sessions.START, sessionId=session_id, attempt="1")
    return session_ids


async def prepare(page: PageRequest, server: GraphQLContender) -> Turn:
    board = await working_board(server)
    totals = dict.fromkeys(await start_queued_sessions(server, board.id), 0)
    await expect_our_answer(server, board, page)
    request, checked, shown = page(board.id), b"", 0
    async with server.connections(1) as (connection,):
        acknowledged = sum(
            card.usage.tokens for card in server.listed(await connection.send("POST", "/graphql", request))
        )

    async def report(connection: Connection, session_id: str, stop: asyncio.Event) -> None:
        nonlocal acknowledged
        while not stop.is_set():
            totals[session_id] += TOKENS_A_REPORT
            await server.mutate(connection, HEARTBEAT, sessionId=session_id, usage={"tokens": totals[session_id]})
            acknowledged += TOKENS_A_REPORT

    async def read(connection: Connection, client: int) -> None:
        nonlocal checked, shown
        due = acknowledged
        answer = await connection.send("POST", "/graphql", request)
        if answer != checked:
            cards = server.listed(answer)
            expect(len(cards), 100)
            checked, shown = answer, sum(card.usage.tokens for card in cards)
        if shown < due:
            raise WrongAnswer(f"a read shows {shown} tokens after {due} were acknowledged")

    async def turn(seconds: float) -> Sample:
        stop = asyncio.Event()
        async with server.connections(len(totals)) as connections, asyncio.TaskGroup() as agents:
            for connection, session_id in zip(connections, totals, strict=True):
                agents.create_task(report(connection, session_id, stop))
            sample = await load.rate(server, read, CLIENTS, seconds)
            stop.set()
        return sample

    return turn


async def run(bench: Bench) -> list[Line]:
    lines = []
    for name, page in PAGES.items():
        ours, mercurius = await bench.compare([Wakeboard, Mercurius], partial(prepare, page))
        work = f"{name} of 100 cards, while agents report usage: our cache against no cache"
        lines.append(Line(work, "/s", ours, mercurius, at_least=1))
    return lines
