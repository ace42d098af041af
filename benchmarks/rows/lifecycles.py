"""Create a card, assign it, comment on it and finish it: four requests, on one board, an agent for each client."""

from functools import partial

from benchmarks.contenders.base import Contender
from benchmarks.contenders.hermes import Hermes
from benchmarks.contenders.paperclip import Paperclip
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line, faster

ORDER = 10
CLIENTS = 16


async def lifecycle_on_new_board(server: Contender) -> load.Operation:
    board = await server.new_board(members=CLIENTS)

    async def lifecycle(connection: Connection, client: int) -> None:
        card = await server.create(connection, board, load.fresh_title())
        await server.assign(connection, board, card, board.members[client])
        await server.comment(connection, board, card)
        await server.finish(connection, board, card)

    return lifecycle


async def prepare(server: Contender) -> Turn:
    return partial(load.rate, server, await lifecycle_on_new_board(server), CLIENTS)


async def run(bench: Bench) -> list[Line]:
    ours, hermes, paperclip = await bench.compare([Wakeboard, Hermes, Paperclip], prepare)
    best = faster(hermes, paperclip)
    return [
        Line(f"card lifecycles, {CLIENTS} clients", "/s", ours, best, at_least=25),
        Line("the same, against the other board", "/s", ours, paperclip if best is hermes else hermes),
    ]
