"""A board of 100 cards in mid-work, so that `waiting` and `usage` have something to say.

Each of eight agents has one card started for it and four more that wait their turn. Fifty cards are done, each with a
session that used tokens, and ten are unassigned.
"""

from datetime import datetime
from typing import Any

import msgspec

from benchmarks.contenders.base import Board, Contender
from benchmarks.contenders.documents import PageRequest
from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.contenders.twin import Twin
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness.checks import expect
from benchmarks.harness.storage import copy_rows

AGENTS = 8
DONE = 50
ASSIGNED = 40


async def working_board(server: Contender) -> Board:
    """A contender with tables of its own gets 100 plain cards."""
    if isinstance(server, Wakeboard):
        return await _seed(server)
    if not isinstance(server, Twin):
        return await server.new_board(cards=100)
    ours = await server.bench.shared(Wakeboard)
    async with ours.awake():
        return await _seed(ours)


async def _seed(server: Wakeboard) -> Board:
    board = await server.new_board(cards=100, members=AGENTS)
    async with server.connections(1) as (connection,):
        for number, card in enumerate(board.cards[DONE : DONE + ASSIGNED]):
            await server.assign(connection, board, card, board.members[number % AGENTS])
        for card in board.cards[:DONE]:
            await server.finish(connection, board, card)
    session_id = "'ses_' || left(md5(original.id || n), 26)"
    ended = {"id": session_id, "root_id": session_id, "status": "'COMPLETED'", "ended_at": "now()"}
    used = {"card_id": f"(ARRAY{board.cards[:DONE]})[n]", "tokens": "40000 + n", "micro_usd": "250000 + n"}
    async with server.database.connect() as sql:
        await copy_rows(sql, "sessions", f"card_id = '{board.cards[DONE]}'", DONE, ended | used)
    return board


async def expect_our_answer(server: Contender, board: Board, page: PageRequest) -> None:
    """A peer that serves our tables must give every field of every card the value that Wakeboard gives it."""
    if isinstance(server, Twin):
        ours = await server.bench.shared(Wakeboard)
        async with ours.awake():
            for card, wanted in zip(await _cards(server, board, page), await _cards(ours, board, page), strict=True):
                expect(card, wanted)


async def _cards(server: GraphQLContender, board: Board, page: PageRequest) -> list[dict[str, Any]]:
    async with server.connections(1) as (connection,):
        answer = await connection.send("POST", "/graphql", page(board.id))
    server.listed(answer)
    cards: list[dict[str, Any]] = msgspec.json.decode(answer)["data"]["board"]["cards"]["nodes"]
    # One moment can be written with more or fewer zeros after the seconds.
    return [
        card | {name: datetime.fromisoformat(card[name]) for name in card if name.endswith("At") and card[name]}
        for card in cards
    ]
