"""One writer retitles cards on a board that 1,000 WebSockets follow, and writes again once all have heard.

They follow it with the dashboard's own subscription. Wakeboard renders an event once for all subscribers with equal
rights. Mercurius loads it once, and runs the document for each.
"""

from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.contenders.mercurius import Mercurius
from benchmarks.contenders.wakeboard import Wakeboard
from benchmarks.harness import load
from benchmarks.harness.audience import Audience
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Cpu, Line, Sample

ORDER = 50
SUBSCRIBERS = 1000


async def prepare(server: GraphQLContender) -> Turn:
    board = await server.new_board(cards=100)
    subscribers = server.bench.size(SUBSCRIBERS)

    async def turn(seconds: float) -> Sample:
        audience = Audience(server, board, subscribers)

        async def broadcast(connection: Connection, client: int) -> None:
            await audience.broadcast(connection, board.cards[-1])

        async with audience.listening():
            writes = await load.rate(server, broadcast, 1, seconds)
        assert writes.cpu
        return Sample(writes.value * subscribers, Cpu(*(part / subscribers for part in writes.cpu)))

    return turn


async def run(bench: Bench) -> list[Line]:
    work = f"deliveries of the dashboard's subscription to {bench.size(SUBSCRIBERS):,} subscribers, one writer"
    ours, mercurius = await bench.compare([Wakeboard, Mercurius], prepare)
    return [Line(work, "/s", ours, mercurius, at_least=2)]
