"""The one PostgreSQL and Redis that all contenders use: those that `wakeboard serve` brings, with its settings."""

import itertools
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import asyncpg

from wakeboard.services import LocalServices
from wakeboard.services.postgres import ROLE


@dataclass(frozen=True)
class Database:
    name: str
    url: str
    variables: dict[str, str]

    @asynccontextmanager
    async def connect(self) -> AsyncIterator[asyncpg.Connection]:
        connection = await asyncpg.connect(self.url)
        try:
            yield connection
        finally:
            await connection.close()


class Storage:
    def __init__(self, services: LocalServices) -> None:
        self.services = services
        self.postgres_pid = int((services.postgres.folder / "postmaster.pid").read_text().partition("\n")[0])
        self._numbers = itertools.count()

    def version(self, program: str) -> str:
        words = subprocess.check_output([self.services.postgres.programs / program, "--version"], text=True).split()
        return words[2].removeprefix("v=")

    async def new_database(self) -> Database:
        database = self._database(f"bench_{next(self._numbers)}")
        async with self._database("postgres").connect() as sql:
            await sql.execute(f"CREATE DATABASE {database.name}")
        return database

    def _database(self, name: str) -> Database:
        postgres = self.services.postgres
        variables = {
            "PGHOST": str(postgres.sockets),
            "PGUSER": ROLE,
            "PGPASSWORD": postgres.password,
            "PGDATABASE": name,
        }
        return Database(name, postgres.url(name), variables)


async def copy_rows(sql: asyncpg.Connection, table: str, where: str, count: int, changes: dict[str, str]) -> None:
    """Inserts `count` copies of the matching rows. `changes` gives SQL for some columns, in which `n` is 1 to `count`.

    Seeding from rows that the product itself wrote keeps the benchmarks true to its tables as they change.
    """
    found = await sql.fetch(
        "SELECT attname FROM pg_attribute WHERE attrelid = $1::text::regclass"
        " AND attnum > 0 AND NOT attisdropped AND attgenerated = '' AND attidentity = ''",
        table,
    )
    values = {row[0]: f'original."{row[0]}"' for row in found} | changes
    values = {column: value for column, value in values.items() if value != "DEFAULT"}
    columns = ", ".join(f'"{column}"' for column in values)
    await sql.execute(
        f"INSERT INTO {table} ({columns}) SELECT {', '.join(values.values())}"
        f" FROM (SELECT * FROM {table} WHERE {where}) original, generate_series(1, {count}) n"
    )
