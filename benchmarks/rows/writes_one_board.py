"""Each client retitles a card of its own, all on one board."""

from functools import partial

from benchmarks.contenders.base import Contender
from benchmarks.contenders.mercurius import Mercurius
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line

ORDER = 60
CLIENTS = 32


async def prepare(server: Contender) -> Turn:
    board = await server.new_board(cards=100)

    async def write(connection: Connection, client: int) -> None:
        await server.retitle(connection, board, board.cards[client], load.fresh_title())

    return partial(load.rate, server, write, CLIENTS)


async def run(bench: Bench) -> list[Line]:
    ours, mercurius = await bench.compare([Wakeboard, Mercurius], prepare)
    return [Line("writes on one board", "/s", ours, mercurius, at_least=2.45)]
