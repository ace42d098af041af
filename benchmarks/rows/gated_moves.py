"""Each client moves a card of its own: on a gated board, and on an ordinary one of an equal server.

claim, release   both kinds of board have these. A gated claim passes the budget and scope gates and the WIP cap
submission       against an ordinary card's move to done, which is how its worker hands work in
last verdict     it adds its comment and completes the card, against the same move to done

The boards are paused, so that no move starts an agent. The CPU times of the last two include bringing each card there.
"""

import itertools
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from benchmarks.contenders import sessions
from benchmarks.contenders.base import NOTE, Board
from benchmarks.contenders.client_writes import CANCEL, CHECK, PLAN, REVIEW, SUBMIT, UPDATE, Write
from benchmarks.contenders.wakeboard import Wakeboard, mutation
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line, Sample

CLIENTS = 16
CONFIGURE = mutation("configureBoard", "BoardConfigured", "board { id }")
CAPS = {"wipInProgress": CLIENTS, "wipInReview": CLIENTS}
POLICY = {"ceiling": ["src", "tests"], "budgetTokens": 10**6, "deadlineSeconds": 86_400, **CAPS}
WORK = {"artifact": NOTE, "paths": ["src/report/totals.py"], "confidence": 0.9}


class Ungated(Wakeboard):
    name = "Wakeboard, ungated"


class Work:
    """A board, and the card that each client is on. Its last two members review."""

    def __init__(self, server: Wakeboard, board: Board) -> None:
        self.server, self.board = server, board
        self.gated = not isinstance(server, Ungated)
        self.reviewers = board.members[CLIENTS:]
        self.cards: dict[int, str] = {}

    async def hand_out(self, connection: Connection, client: int) -> None:
        card = self.cards[client] = await self.server.create(connection, self.board, load.fresh_title())
        member = self.board.members[client]
        if self.gated:
            plan = {"criteria": "The figures add up.", "assignee": member, "scope": ["src/report/**"]}
            await self.gate(connection, client, PLAN, "PLANNED", **plan)
        else:
            await self.server.assign(connection, self.board, card, member)

    async def move(self, connection: Connection, client: int, status: str) -> None:
        moved = await self.server.write(connection, UPDATE, cardId=self.cards[client], status=status)
        expect((moved["card"]["id"], moved["card"]["status"]), (self.cards[client], status))

    async def begin(self, connection: Connection, client: int) -> None:
        await self.hand_out(connection, client)
        await self.move(connection, client, "DOING")

    async def finish(self, connection: Connection, client: int) -> None:
        await self.server.finish(connection, self.board, self.cards[client])

    async def gate(self, connection: Connection, client: int, write: Write, stage: str, **input: Any) -> None:
        changed = await self.server.write(connection, write, cardId=self.cards[client], **input)
        expect(changed["card"]["gate"]["stage"], stage)


async def claims(work: Work, seconds: float) -> Sample:
    statuses = [itertools.cycle(["DOING", "TODO"]) for _ in range(CLIENTS)]
    async with work.server.connections(1) as (connection,):
        for client in range(CLIENTS):
            await work.hand_out(connection, client)
        rate = await load.rate(
            work.server, lambda own, client: work.move(own, client, next(statuses[client])), CLIENTS, seconds
        )
        for card in work.cards.values():
            await work.server.write(connection, CANCEL, cardId=card, reason="Timed")
    return rate


async def submissions(work: Work, seconds: float) -> Sample:
    async def next_card(connection: Connection, client: int) -> None:
        if client in work.cards:
            await work.gate(connection, client, CANCEL, "DONE", reason="Timed")
        await work.begin(connection, client)

    submit = partial(work.gate, write=SUBMIT, stage="IN_REVIEW", **WORK)
    before, timed = (next_card, submit) if work.gated else (work.begin, work.finish)
    return await load.rate_after(work.server, before, timed, CLIENTS, seconds)


async def verdicts(work: Work, seconds: float) -> Sample:
    server = work.server
    if not work.gated:
        return await load.rate_after(server, work.begin, work.finish, CLIENTS, seconds)
    async with server.connections(1) as (admin,):
        runs = [await sessions.start(server, admin, name) for name in work.reviewers]
        first, last = [[await Connection.open(server.port, run.headers) for _ in range(CLIENTS)] for run in runs]
        passes = partial(work.gate, write=REVIEW, revision=1, verdict="PASS")

        async def all_but_the_last(connection: Connection, client: int) -> None:
            await work.begin(connection, client)
            await work.gate(connection, client, SUBMIT, "IN_REVIEW", **WORK)
            await work.gate(connection, client, CHECK, "IN_REVIEW", revision=1, testsPassed=True)
            await passes(first[client], client, stage="IN_REVIEW")

        try:
            return await load.rate_after(
                server, all_but_the_last, lambda _, client: passes(last[client], client, stage="DONE"), CLIENTS, seconds
            )
        finally:
            for connection in (*first, *last):
                connection.close()
            for run in runs:
                await sessions.cancel(server, admin, run)


async def prepare(moves: Callable[[Work, float], Awaitable[Sample]], server: Wakeboard) -> Turn:
    work = Work(server, await server.new_board(members=CLIENTS + 2))
    policy = POLICY | {"reviewers": work.reviewers} if work.gated else None
    async with server.connections(1) as (connection,):
        await server.mutate(connection, CONFIGURE, board=work.board.id, paused=True, gates=policy)

    async def cost(seconds: float) -> Sample:
        rate = await moves(work, seconds)
        return Sample(1000 / rate.value, rate.cpu)

    return cost


async def run(bench: Bench) -> list[Line]:
    lines = []
    # Both are new, so that neither has the tables that earlier rows left behind.
    async with bench.fresh(Wakeboard(bench)) as with_gates, bench.fresh(Ungated(bench)) as without:
        for name, moves in (("claim or release", claims), ("submission", submissions), ("last verdict", verdicts)):
            gated, ungated = await bench.compare([with_gates, without], partial(prepare, moves))
            lines.append(Line(f"the cost of a gated {name}, {CLIENTS} clients", "ms", gated, ungated, at_most=1.5))
    return lines
