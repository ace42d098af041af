"""Reads outside the write path. Look-ups that are waiting at the same moment share one statement."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, Protocol, TypeVar

from wakeboard.models.errors import Unavailable
from wakeboard.models.storage.changes import ChangeSet, NotLoaded
from wakeboard.models.storage.database import LOOK_UP_CONNECTIONS, OUTAGES, PLAN_ONCE, Connection, Database, set_local
from wakeboard.models.storage.json_codec import decode_rows
from wakeboard.models.storage.query import Query, R, load, query_for
from wakeboard.models.storage.rows import Count
from wakeboard.models.storage.semaphores import SemaphorePerKey

T = TypeVar("T")
_Found = dict[Query[Any], list[Any]]
_Waiting = dict[Query[Any], list[tuple[asyncio.Future[Any], Callable[[list[Any]], Any]]]]

# The planner's statistics describe an average board, and are stale after a bulk load. These settings force index scans.
ON_INDEXES = set_local({**PLAN_ONCE, "enable_sort": "off", "max_parallel_workers_per_gather": "0"})

# How many of the pool's connections may be reading at once for one caller, for one organization, and for all callers.
# The rest are for writes, the clock and the shared look-ups.
CONNECTIONS_A_CALLER = 4
CONNECTIONS_AN_ORGANIZATION = 6
CONNECTIONS_FOR_CALLERS = 9
# The ids of the organization and the caller whose request this task serves. `authenticate` sets it.
reading_for: ContextVar[tuple[str, str] | None] = ContextVar("reading_for", default=None)


class Select(Protocol):
    async def __call__(self, row: type[R], sql: str, /, *arguments: object) -> list[R]: ...


async def select_on(connection: Connection, row: type[R], sql: str, /, *arguments: object) -> list[R]:
    text = await connection.fetchval(f"SELECT json_agg(found)::text FROM ({sql}) found", *arguments)
    return decode_rows(row, text or "[]")


def unreachable() -> Unavailable:
    return Unavailable("The database cannot be reached. Try again shortly.")


class Reader:
    """Nothing is cached: every answer comes from a statement that began after it was asked for."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lookups = _Batcher(self._load)
        self._lists = _Batcher(self._load_on_indexes)
        self._by_caller = SemaphorePerKey(CONNECTIONS_A_CALLER)
        self._by_organization = SemaphorePerKey(CONNECTIONS_AN_ORGANIZATION)
        self._all_callers = asyncio.Semaphore(CONNECTIONS_FOR_CALLERS)

    def all(self, query: Query[R]) -> asyncio.Future[list[R]]:
        """The list may be shared with other callers, so leave it as it is."""
        return self._lookups.ask(query, _as_found)

    def then(self, query: Query[R], finish: Callable[[list[R]], T]) -> asyncio.Future[T]:
        """What `finish` makes of the rows. For each card of a page, this is far cheaper than a coroutine."""
        return self._lookups.ask(query, finish)

    async def one(self, query: Query[R]) -> R | None:
        rows = await self.all(query)
        return rows[0] if rows else None

    async def count(self, query: Query[Count]) -> int:
        return (await self.all(query))[0].count

    async def select(self, row: type[R], sql: str, *arguments: object) -> list[R]:
        """Run a statement of its own, for a query that is built per call or may be slow."""
        async with self.callers_connection() as connection:
            return await select_on(connection, row, sql, *arguments)

    async def on_indexes(self, read: Callable[[Select], Awaitable[T]]) -> T:
        """Run statements that see one moment, and that follow an index wherever one gives their order."""
        async with self.callers_connection() as connection:
            return await _on_indexes(connection, lambda: read(partial(select_on, connection)))

    async def evaluate(self, changes: ChangeSet, rule: Callable[[], T]) -> T:
        """Run a rule that only reads, loading what it asks for as the write path does. It sees one moment."""

        async def until_loaded() -> T:
            while True:
                try:
                    return rule()
                except NotLoaded as missing:
                    changes.learn(await load(connection, dict.fromkeys(missing.queries)))

        async with self.callers_connection() as connection:
            return await _on_indexes(connection, until_loaded)

    async def together_on_indexes(self, row: type[R], sql: str, /, *arguments: object) -> list[R]:
        """Like `on_indexes`, for one quick statement. It shares a transaction with the others that are waiting."""
        return await self._lists.ask(query_for(row, sql, arguments), _as_found)

    @asynccontextmanager
    async def callers_connection(self) -> AsyncIterator[Connection]:
        """A connection within the limits for callers, which leave the rest of the pool to the write path."""
        try:
            async with self._turn(), self._database.connection() as connection:
                yield connection
        except OUTAGES as error:
            raise unreachable() from error

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """A caller's statements queue behind its own, so others never wait for its whole backlog."""
        if ids := reading_for.get():
            async with self._by_caller[ids], self._by_organization[ids[0]], self._all_callers:
                yield
        else:
            yield

    async def _load(self, queries: Collection[Query[Any]]) -> _Found:
        async with self._database.connection(for_look_ups=True) as connection:
            return await load(connection, queries)

    async def _load_on_indexes(self, queries: Collection[Query[Any]]) -> _Found:
        async def each_kind() -> _Found:
            # Joined in one statement, their many mixtures would each need a plan.
            found: _Found = {}
            for named in {query.named for query in queries}:
                found |= await load(connection, [query for query in queries if query.named is named])
            return found

        async with self._database.connection() as connection:
            return await _on_indexes(connection, each_kind)


async def _on_indexes(connection: Connection, read: Callable[[], Awaitable[T]]) -> T:
    has_timed_out = False
    try:
        await connection.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {ON_INDEXES}")
        return await read()
    except TimeoutError:
        has_timed_out = True  # The connection is given up, and a ROLLBACK would only wait as long again.
        raise
    finally:
        if not has_timed_out:
            await connection.execute("ROLLBACK")


def _as_found(rows: list[R]) -> list[R]:
    return rows


class _Batcher:
    """Gathers the look-ups that are waiting, and loads them together."""

    def __init__(self, load_all: Callable[[Collection[Query[Any]]], Awaitable[_Found]]) -> None:
        self._load_all = load_all
        self._waiting: _Waiting = {}
        self._loaders: set[asyncio.Task[None]] = set()
        self._loader_starting = False

    def ask(self, query: Query[R], finish: Callable[[list[R]], T]) -> asyncio.Future[T]:
        answer: asyncio.Future[T] = asyncio.Future()
        self._waiting.setdefault(query, []).append((answer, finish))
        if not self._loader_starting and len(self._loaders) < LOOK_UP_CONNECTIONS:
            self._loader_starting = True
            self._loaders.add(asyncio.create_task(self._drain()))
        return answer

    async def _drain(self) -> None:
        self._loader_starting = False
        try:
            while self._waiting:
                waiting, self._waiting = self._waiting, {}
                await self._answer(waiting)
        finally:
            self._loaders.discard(asyncio.current_task())

    async def _answer(self, waiting: _Waiting) -> None:
        try:
            found = await self._load_all(waiting)
        except Exception as error:
            if len(waiting) > 1 and not isinstance(error, OUTAGES):
                # One look-up's fault must not fail the others in its batch. Bisecting finds it quickly.
                lookups = list(waiting.items())
                await self._answer(dict(lookups[::2]))
                await self._answer(dict(lookups[1::2]))
                return
            for answers in waiting.values():
                for answer, _ in answers:
                    if not answer.done():
                        answer.set_exception(unreachable() if isinstance(error, OUTAGES) else error)
            return
        for query, answers in waiting.items():
            for answer, finish in answers:
                if not answer.done():
                    try:
                        answer.set_result(finish(found[query]))
                    except Exception as error:
                        answer.set_exception(error)
