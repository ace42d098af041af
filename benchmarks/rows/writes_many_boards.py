"""Each write retitles a card on the next of 50 boards, as the Python client does it and as the dashboard does."""

import itertools
from functools import partial

from benchmarks.contenders.client_writes import DASHBOARD_EDIT, EDIT, Write
from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.contenders.mercurius import Mercurius
from benchmarks.contenders.plain_strawberry import PlainStrawberry
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line

ORDER = 70
CLIENTS = 32
BOARDS = 50


async def prepare(server: GraphQLContender, edit: Write = EDIT) -> Turn:
    boards = itertools.cycle([await server.new_board(cards=100) for _ in range(BOARDS)])

    async def write(connection: Connection, client: int) -> None:
        board = next(boards)
        await server.retitle(connection, board, board.cards[client], load.fresh_title(), edit)

    return partial(load.rate, server, write, CLIENTS)


async def run(bench: Bench) -> list[Line]:
    ours, mercurius, plain = await bench.compare([Wakeboard, Mercurius, PlainStrawberry], prepare)
    from_dashboard = await bench.compare([Wakeboard, Mercurius], partial(prepare, edit=DASHBOARD_EDIT))
    work = f"writes over {BOARDS} boards"
    return [
        Line(work, "/s", ours, mercurius, at_least=1.5),
        Line(work, "/s", ours, plain, at_least=8),
        Line("the same with the dashboard's document", "/s", *from_dashboard, at_least=1.5),
    ]
