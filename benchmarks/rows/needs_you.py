"""Reading Needs you, with the same 22 items, on a small board and on a large one.

Twenty cards are parked, one is an unassigned blocker, and the board is paused with work due. Of the other cards a third
each are done, due and unassigned.
"""

from contextlib import AsyncExitStack
from functools import partial
from time import perf_counter

from benchmarks.contenders.wakeboard import CREATE, UPDATE, Wakeboard, mutation
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line
from benchmarks.harness.storage import copy_rows

ORDER = 112
PARKED = 20
CONFIGURE = mutation("configureBoard", "BoardConfigured", "board { id }")
READ = "{ needsYou { count items { id kind title message actions card { id title } } } }"


class Installation(Wakeboard):
    def __init__(self, bench: Bench, cards: int) -> None:
        super().__init__(bench)
        self.cards = cards
        self.name = f"{cards:,} cards"

    async def start(self) -> None:
        await super().start()
        board = await self.new_board(members=1)
        async with self.connections(1) as (admin,):

            async def create(**fields: object) -> str:
                return str((await self.mutate(admin, CREATE, board=board.id, title="A card", **fields))["card"]["id"])

            await self.mutate(admin, CONFIGURE, board=board.id, paused=True)
            assigned = partial(create, assignee=board.members[0])
            for _ in range(PARKED):
                await self.mutate(admin, UPDATE, cardId=await assigned(), status="BLOCKED")
            await assigned(blockedBy=[await create()])
            originals = [await create(status="DONE", body="It works."), await assigned(), await create()]

        each = self.cards // len(originals)
        async with self.database.connect() as sql:
            for place, card in enumerate(originals, 1):
                copies = {"id": "'crd_' || left(md5(id || n), 26)", "number": f"{place * 1_000_000} + n"}
                await copy_rows(sql, "cards", f"id = '{card}'", each, copies)
            await sql.execute(
                """UPDATE boards SET counts = counts || jsonb_build_object('done', 1 + $2::int,
                       'todo', 3 + 2 * $2::int, 'unassigned', 2 + $2::int) WHERE id = $1""",
                board.id,
                each,
            )
            await sql.execute("VACUUM ANALYZE")


async def prepare(server: Installation) -> Turn:
    async def timed(connection: Connection) -> float:
        start = perf_counter()
        needs = (await server.execute(connection, READ))["needsYou"]
        elapsed = perf_counter() - start
        expect([item["kind"] for item in needs["items"]], ["PAUSED", "UNASSIGNED", *["PARKED"] * PARKED])
        return elapsed

    return lambda seconds: load.median_ms(server, timed, seconds)


async def run(bench: Bench) -> list[Line]:
    async with AsyncExitStack() as stack:
        sizes = bench.size(1_000), bench.size(100_000)
        servers = [await stack.enter_async_context(bench.fresh(Installation(bench, size))) for size in sizes]
        small, large = await bench.compare(servers, prepare)
    return [Line(f"needsYou, with {sizes[1]:,} cards on the board", "ms", large, small, at_most=1.5)]
