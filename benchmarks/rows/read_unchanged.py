"""All clients read the same page of 100 cards, and nobody writes. Wakeboard answers from its cache; Mercurius has none.

The requests are those of the dashboard and the Python client, on a board in mid-work (contenders/working_board.py).
"""

from functools import partial

from benchmarks.contenders.documents import PAGES, PageRequest
from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.contenders.mercurius import Mercurius
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.contenders.working_board import expect_our_answer, working_board
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line

ORDER = 30
CLIENTS = 32


async def prepare(page: PageRequest, server: GraphQLContender) -> Turn:
    board = await working_board(server)
    await expect_our_answer(server, board, page)
    request, checked = page(board.id), b""

    async def read(connection: Connection, client: int) -> None:
        nonlocal checked
        answer = await connection.send("POST", "/graphql", request)
        if not checked or answer != checked:
            expect(sorted(card.id for card in server.listed(answer)), sorted(board.cards))
            checked = answer

    return partial(load.rate, server, read, CLIENTS)


async def run(bench: Bench) -> list[Line]:
    lines = []
    for name, page in PAGES.items():
        ours, mercurius = await bench.compare([Wakeboard, Mercurius], partial(prepare, page))
        work = f"{name} of 100 cards, board unchanged: our cache against no cache"
        lines.append(Line(work, "/s", ours, mercurius, at_least=2.5))
    return lines
