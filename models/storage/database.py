"""The PostgreSQL connection pool, shared by Tortoise and our named SQL, and migrations."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeAlias

import asyncpg
from tortoise.context import TortoiseContext
from tortoise.transactions import in_transaction

from wakeboard.models.storage.tortoise_internals import PostgresClient, init_globally, migrate_in
from wakeboard.models.storage.urls import for_asyncpg

if TYPE_CHECKING:
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
else:
    Connection = asyncpg.pool.PoolConnectionProxy

POOL_SIZE = 16
# Of those, the ones that only look records up by key.
LOOK_UP_CONNECTIONS = 2
# For look-ups by key one plan is right for all. PostgreSQL would make a new one each time, which costs more than the
# look-up does, or keep one from when a table was small.
PLAN_ONCE = {"plan_cache_mode": "force_generic_plan", "enable_seqscan": "off", "jit": "off"}
# A database that has vanished without closing its sockets must not hold a caller for ever.
QUERY_SECONDS = 60
# How long a transaction may wait for its server. After that, other servers get its locks.
STALL_SECONDS = 15
# On each connection. Look-ups combine into many statements, most of them rare, and PostgreSQL holds a plan for each.
_STATEMENTS_KEPT = 100
_GIVE_UP_SECONDS = 2
_MIGRATION_LOCK = 0x77616B65

# What asyncpg raises when the database, rather than the statement, is the trouble.
OUTAGES = (
    OSError,
    asyncpg.ConnectionDoesNotExistError,
    asyncpg.PostgresConnectionError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.IdleInTransactionSessionTimeoutError,
)

_APPS = {
    "wakeboard": {
        "models": ["wakeboard.models.records.registry"],
        "migrations": "wakeboard.models.migrations",
        "default_connection": "default",
    }
}


class Database(PostgresClient):
    """Tortoise's client, made to take any URL that asyncpg takes. Pass it to a query as `using_db`."""

    pool: "Pool"
    look_ups: "Pool"

    async def create_pool(self, **_: Any) -> "Pool":
        assert self.extra["dsn"], "Run a queryset with `querysets.fetch`, or give it `using_db=store.database`."
        probe = await asyncpg.connect(for_asyncpg(self.extra["dsn"]), timeout=10, statement_cache_size=0)
        try:
            has_pooler = await is_pooled(probe)
        finally:
            await probe.close()
        if has_pooler:
            # A statement prepared in one transaction may be unknown in the next, and settings would not last either.
            self.pool = self.look_ups = await self._new_pool(1, POOL_SIZE, statements_kept=0)
        else:
            self.pool = await self._new_pool(1, POOL_SIZE - LOOK_UP_CONNECTIONS, _STATEMENTS_KEPT)
            self.look_ups = await self._new_pool(0, LOOK_UP_CONNECTIONS, _STATEMENTS_KEPT, **PLAN_ONCE)
        return self.pool

    async def _new_pool(self, fewest: int, most: int, statements_kept: int, **settings: str) -> "Pool":
        return await asyncpg.create_pool(
            for_asyncpg(self.extra["dsn"]),
            min_size=fewest,
            max_size=most,
            timeout=10,
            command_timeout=self.extra["command_timeout"],
            statement_cache_size=statements_kept,
            max_cached_statement_lifetime=0,
            server_settings={"application_name": "wakeboard", "timezone": "UTC", **settings},
            reset=_skip_reset,
        )

    @asynccontextmanager
    async def connection(self, *, for_look_ups: bool = False) -> AsyncIterator[Connection]:
        pool = self.look_ups if for_look_ups else self.pool
        connection, patience = await pool.acquire(), None
        try:
            yield connection
        except TimeoutError:
            # After a failover, say, the idle connections are dead too, and each would make another caller time out.
            await self.pool.expire_connections()
            await self.look_ups.expire_connections()
            patience = _GIVE_UP_SECONDS
            raise
        except asyncio.CancelledError:
            await _end_transaction(connection)
            raise
        finally:
            # The pool closes a connection that it cannot take back. What was committed on it stands all the same.
            with suppress(Exception):
                await pool.release(connection, timeout=patience)


client_class = Database  # The name under which Tortoise looks for an engine's client.


def set_local(settings: dict[str, str]) -> str:
    """LOCAL keeps them from outliving the transaction on a pooler's shared connection."""
    return "; ".join(f"SET LOCAL {name} = {value}" for name, value in settings.items())


async def is_pooled(connection: "asyncpg.Connection[asyncpg.Record]") -> bool:
    """A pooler reports a made-up process id when a client connects, which differs from the real backend's."""
    return bool(connection.get_server_pid() != await connection.fetchval("SELECT pg_backend_pid()", timeout=10))


async def _end_transaction(connection: Connection) -> None:
    """For a connection whose user was cancelled.

    Between preparing a statement and running it, PostgreSQL has a transaction open that asyncpg does not know of. Left
    open, it would fail the next user's BEGIN.
    """
    try:
        await connection.execute("ROLLBACK", timeout=_GIVE_UP_SECONDS)
    except (Exception, asyncio.CancelledError):
        with suppress(asyncpg.InterfaceError):  # The pool has already dropped it.
            connection.terminate()


async def _skip_reset(_: object) -> None:
    """We leave no state on a connection, so the usual reset would be a wasted round trip."""


def orm_config(url: str, query_seconds: float | None = None) -> dict[str, Any]:
    credentials = {"dsn": url, "command_timeout": query_seconds}
    return {"connections": {"default": {"engine": __name__, "credentials": credentials}}, "apps": _APPS}


# Without a database: for `tortoise makemigrations`, and for building querysets. A process may open several databases.
ORM = orm_config("")


async def _connect(context: TortoiseContext, config: dict[str, Any]) -> Database:
    await context.init(config=config)
    database = context.connections.get("default")
    assert isinstance(database, Database)
    await database.create_connection(with_db=True)
    return database


@asynccontextmanager
async def open_database(url: str) -> AsyncIterator[Database]:
    await init_globally(ORM)
    with TortoiseContext() as context:
        database = await _connect(context, orm_config(url, QUERY_SECONDS))
    try:
        yield database
    finally:
        await database.close()
        database.look_ups.terminate()


async def migrate(url: str) -> None:
    """Bring the tables up to date. Servers that start together take turns."""
    async with TortoiseContext() as context:
        await _connect(context, orm_config(url))
        # One transaction, since Tortoise records a migration only after applying it. And so one connection:
        # those who wait for the lock may hold all the others that a pooler has.
        async with in_transaction() as turn:
            await turn.execute_query("SELECT pg_advisory_xact_lock($1)", [_MIGRATION_LOCK])
            await migrate_in(turn, _APPS)
