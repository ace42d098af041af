"""Each client retitles a card and then reads its page of 100 cards. Only the reads are timed.

The requests are those of the dashboard and the Python client, on boards in mid-work (contenders/working_board.py).
Every client has a board of its own, so that no answer can be reused for another. Wakeboard does reuse what it has kept
of the 99 cards that did not change, and the peers keep nothing.
"""

from functools import partial

from benchmarks.contenders.base import Contender
from benchmarks.contenders.documents import PAGES, PageRequest, client_page
from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.contenders.mercurius import Mercurius
from benchmarks.contenders.paperclip import Paperclip
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.contenders.working_board import expect_our_answer, working_board
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line

ORDER = 40
CLIENTS = 16


async def prepare(page: PageRequest, server: Contender) -> Turn:
    clients = server.bench.size(CLIENTS)
    boards = [await working_board(server) for _ in range(clients)]
    await expect_our_answer(server, boards[0], page)
    requests = [page(board.id) for board in boards]
    written = [""] * clients

    async def write(connection: Connection, client: int) -> None:
        cards = boards[client].cards
        cards.append(cards.pop(0))
        written[client] = load.fresh_title()
        await server.retitle(connection, boards[client], cards[0], written[client])

    async def read(connection: Connection, client: int) -> None:
        board = boards[client]
        if isinstance(server, GraphQLContender):
            answer = await connection.send("POST", "/graphql", requests[client])
        else:
            answer = await server.read(connection, board)
        titles = {card.id: card.title for card in server.listed(answer)}
        expect((len(titles), titles.get(board.cards[0])), (100, written[client]))

    return partial(load.rate_after, server, write, read, clients)


async def run(bench: Bench) -> list[Line]:
    lines = []
    for name, page in PAGES.items():
        # Paperclip has one list of cards, whole ones, so it meets the request that selects the most.
        contenders: list[type[Contender]] = [Wakeboard, Mercurius, *[Paperclip] * (page is client_page)]
        ours, mercurius, *paperclip = await bench.compare(contenders, partial(prepare, page))
        work = f"{name} of 100 cards, each after a write: our cached cards against no cache"
        lines.append(Line(work, "/s", ours, mercurius, at_least=1))
        lines += [Line(work, "/s", ours, series, at_least=3) for series in paperclip]
    return lines
