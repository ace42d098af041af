"""A wake on a board where 100 other agents have cards waiting, against one where two have.

Each of those agents has one card in flight and two behind it. A wake is timed as in `growth`.
"""

from functools import partial

from benchmarks.contenders import client_writes
from benchmarks.contenders.base import BRIEF, Board
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.results import Line
from benchmarks.rows.growth import time_wakes

ORDER = 91
CARDS_EACH = 3


class BusyTeam(Wakeboard):
    def __init__(self, bench: Bench, waiting: int) -> None:
        super().__init__(bench)
        self.waiting = waiting
        self.name = f"{waiting} agents waiting"


async def prepare(server: BusyTeam) -> Turn:
    board = await server.new_board(members=1 + server.waiting)
    free, *busy = board.members
    async with server.connections(1) as (connection,):
        for agent in busy * CARDS_EACH:
            card = {"board": board.id, "title": load.fresh_title(), "body": BRIEF, "assignee": agent}
            await server.write(connection, client_writes.CREATE, **card)
    return partial(time_wakes, server, Board(board.id, members=[free]))


async def run(bench: Bench) -> list[Line]:
    async with bench.fresh(BusyTeam(bench, 100)) as large, bench.fresh(BusyTeam(bench, 2)) as small:
        many, few = await bench.compare([large, small], prepare)
    return [Line(f"a wake with {large.name}", "ms", many, few, at_most=1.3)]
