"""Archiving, and the REST lists, with 2,000 cards and with 20,000. All but 500 of the done ones are archived."""

from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from functools import partial
from time import perf_counter

from benchmarks.contenders import sessions
from benchmarks.contenders.wakeboard import mutation
from benchmarks.harness import load
from benchmarks.harness.bench import Bench, Turn
from benchmarks.harness.checks import expect
from benchmarks.harness.http import Connection
from benchmarks.harness.results import Line
from benchmarks.harness.storage import copy_rows
from benchmarks.rows.history import Old
from wakeboard.client import AsyncClient, accepted

ORDER = 93
SHORTER = 0.15
PAGE = 10
ARCHIVE, UNARCHIVE = (mutation(name, "CardChanged", "card { archivedAt }") for name in ("archiveCard", "unarchiveCard"))
KEEP_NEWEST_DONE = """UPDATE cards SET archived_at = '2021-01-01' WHERE id IN (
    SELECT id FROM cards WHERE board_id = $1 AND status = 'DONE' ORDER BY number DESC OFFSET $2)"""


class Archived(Old):
    async def start(self) -> None:
        await super().start()
        self.path, self.batch = f"/v1/boards/{self.board.id}", min(500, self.cards // 2)
        async with self.connections(1) as (connection,):
            await connection.json("PATCH", self.path, {"paused": True})
            agent = (await connection.json("GET", "/v1/agents"))["data"][0]["name"]
            session = await sessions.start(self, connection, agent)
            await sessions.cancel(self, connection, session)
        async with self.database.connect() as sql:
            await sql.execute(KEEP_NEWEST_DONE, self.board.id, self.batch)
            self.done = await sql.fetchval("SELECT id FROM cards WHERE status = 'DONE' AND archived_at IS NULL")
            own_id = "'ses_' || left(md5(id || n), 26)"
            columns = {"id": own_id, "root_id": own_id, "token_hash": "NULL"}
            await copy_rows(sql, "sessions", f"id = '{session.id}'", self.cards, columns)


Work = Callable[[Archived, Connection], Awaitable[None]]


async def one_by_graphql(server: Archived, connection: Connection) -> None:
    for document in (ARCHIVE, UNARCHIVE):
        card = (await server.mutate(connection, document, cardId=server.done))["card"]
        expect(bool(card["archivedAt"]), document is ARCHIVE)


async def one_by_rest(server: Archived, connection: Connection) -> None:
    for verb in ("archive", "unarchive"):
        card = await connection.json("POST", f"{server.path}/cards/{server.done}/{verb}")
        expect(bool(card["archived_at"]), verb == "archive")


async def batch_by_client(server: Archived, _: Connection) -> None:
    async with AsyncClient(server.url, server.token) as client:
        now = datetime.now(UTC)
        expect(accepted(await client.archive.cards(now, server.board.id)), server.batch)
        expect(accepted(await client.archive.restore_cards(now, server.board.id)), server.batch)


async def page(path: str, server: Archived, connection: Connection) -> None:
    found = await connection.json("GET", f"{path.format(board=server.path)}limit={PAGE}")
    expect(len(found["data"]), PAGE)


WORK: dict[str, Work] = {
    "archive a card and undo it, by GraphQL": one_by_graphql,
    "archive a card and undo it, by REST": one_by_rest,
    "archive 500 cards and undo it, by the Python client": batch_by_client,
    "REST, a page of done cards": partial(page, "{board}/cards?status=done&"),
    "REST, a page of archived cards": partial(page, "{board}/cards?archived=only&"),
    "REST, a page of history": partial(page, "{board}/events?kind=assigned&"),
    "REST, a page of sessions": partial(page, "/v1/sessions?"),
}


async def prepare(work: Work, server: Archived) -> Turn:
    async def timed(connection: Connection) -> float:
        start = perf_counter()
        await work(server, connection)
        return perf_counter() - start

    return lambda seconds: load.median_ms(server, timed, seconds * SHORTER)


async def run(bench: Bench) -> list[Line]:
    lines = []
    async with AsyncExitStack() as stack:
        sizes = (bench.size(2000), bench.size(20_000))
        servers = [await stack.enter_async_context(bench.fresh(Archived(bench, cards))) for cards in sizes]
        for name, work in WORK.items():
            small, large = await bench.compare(servers, partial(prepare, work))
            lines.append(Line(f"{name}, with {servers[1].name}", "ms", large, small, at_most=2))
    return lines
