"""Finding PostgreSQL and Redis: the ones in the settings, or else our own in the data folder."""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import TypeAlias, TypeVar

import asyncpg
from redis.asyncio import Redis
from tortoise.exceptions import OperationalError

from wakeboard.errors import UserError
from wakeboard.models.errors import Problem
from wakeboard.models.refusals import Refusal
from wakeboard.models.storage.database import migrate
from wakeboard.models.storage.inventory import MIGRATIONS_TABLE, migration_names
from wakeboard.models.storage.urls import for_asyncpg
from wakeboard.models.store import Store
from wakeboard.models.wiring import open_store
from wakeboard.server.logs import redact
from wakeboard.services.local import DataFolderInUse, LocalServices, local_services, running_services
from wakeboard.settings import Settings, load_settings

log = logging.getLogger(__name__)

T = TypeVar("T")
Connection: TypeAlias = "asyncpg.Connection[asyncpg.Record]"

OLDEST_POSTGRES = 15
CONNECT_SECONDS = 15


@asynccontextmanager
async def storage(
    settings: Settings, data_dir: Path, *, create: bool = False, share: bool = False
) -> AsyncIterator[Settings]:
    """Settings that name a reachable database and a Redis.

    Local services are started if need be. `create` allows a data folder that has no database yet, and `share`
    allows using those of a server that is already running on the folder.
    """
    if settings.database_url or settings.redis_url:
        if not (settings.database_url and settings.redis_url):
            raise UserError("Set both WAKEBOARD_DATABASE_URL and WAKEBOARD_REDIS_URL, or neither to run local ones.")
        await _check_database(settings.database_url)
        yield settings
        return
    if not create and not (data_dir / "postgres").exists():
        raise UserError(
            f"There is no database in {data_dir}. Run `wakeboard serve` first, name another folder with --data, "
            "or set WAKEBOARD_DATABASE_URL and WAKEBOARD_REDIS_URL."
        )
    with ExitStack() as stack:
        try:
            services = stack.enter_context(local_services(data_dir))
        except DataFolderInUse:
            if not share:
                raise
            services = running_services(data_dir)
        else:
            stack.callback(asyncio.create_task(_restart_when_dead(services)).cancel)
        yield settings.model_copy(update={"database_url": services.database_url, "redis_url": services.redis_url})


@asynccontextmanager
async def migrated_store(settings: Settings) -> AsyncIterator[Store]:
    try:
        await migrate(settings.database_url)
    except (asyncpg.PostgresError, OperationalError) as error:
        raise UserError(
            f"PostgreSQL refused to create Wakeboard's tables: {error}\n"
            "Wakeboard needs a writable database that its role owns, with no other tables of the same names."
        ) from None
    await _refuse_newer_tables(settings.database_url)
    async with open_store(settings.database_url, settings.redis_url) as store:
        yield store


@asynccontextmanager
async def connected(database_url: str) -> AsyncIterator[Connection]:
    """One plain connection, or a message that says why there is none."""
    try:
        connection = await asyncpg.connect(for_asyncpg(database_url), timeout=CONNECT_SECONDS, statement_cache_size=0)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = str(error) or f"no answer in {CONNECT_SECONDS} seconds"
        if isinstance(error, ssl.SSLCertVerificationError):
            cause += "; name the certificate that signed the server's in sslrootcert"
        raise UserError(
            redact(f"Cannot reach PostgreSQL at {database_url} ({cause}). Check that it runs, and the URL.")
        ) from None
    try:
        yield connection
    finally:
        await connection.close()


async def redis_problem(redis_url: str) -> str | None:
    """Why Redis cannot be used now, or None if it can."""
    try:
        redis = Redis.from_url(redis_url, socket_connect_timeout=5, socket_timeout=5)
    except ValueError as error:
        raise UserError(f"WAKEBOARD_REDIS_URL: {error}") from None
    try:
        async with redis:
            await redis.publish("wakeboard:check", b"")
    except Exception as error:  # A wrong option in the URL can raise anything.
        effect = "Until it answers, changes reach other servers' subscribers late."
        return redact(f"Cannot publish to Redis at {redis_url} ({error}). {effect}")
    return None


async def _refuse_newer_tables(database_url: str) -> None:
    """This version's rules do not know a newer version's columns, and would write rows that break its rules."""
    known = migration_names()
    async with connected(database_url) as connection:
        unknown = await connection.fetchval(f"SELECT max(name) FROM {MIGRATIONS_TABLE} WHERE name <> ALL($1)", known)
    if unknown:
        raise UserError(
            f"A newer Wakeboard has changed this database ({unknown}). Upgrade, or restore a backup from before that."
        )


async def _check_database(database_url: str) -> None:
    async with connected(database_url) as connection:
        version, encoding = connection.get_server_version().major, await connection.fetchval("SHOW server_encoding")
    if version < OLDEST_POSTGRES:
        raise UserError(f"This is PostgreSQL {version}. Wakeboard needs {OLDEST_POSTGRES} or newer.")
    if encoding != "UTF8":
        raise UserError(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8' for Wakeboard.")


async def _restart_when_dead(services: LocalServices) -> None:
    """Restart a local service that has died, for example because memory or disk ran out."""
    while True:
        await asyncio.sleep(1)
        for service in (services.postgres, services.redis):
            if not service.is_running:
                log.error("The local %s has stopped. Starting it again; its log is %s", service.name, service.log)
                try:
                    await asyncio.to_thread(service.start)
                except (UserError, OSError) as error:
                    log.error("%s", error)
                    await asyncio.sleep(10)


def with_store(data_dir: Path, action: Callable[[Store], Awaitable[T]]) -> T:
    """Do one thing in the database from the command line, whether or not a server is running."""

    async def run() -> T:
        async with storage(load_settings(), data_dir, share=True) as settings, migrated_store(settings) as store:
            return await action(store)

    try:
        return asyncio.run(run())
    except (Problem, Refusal) as error:
        raise UserError(str(error)) from None
