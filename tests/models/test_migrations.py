import asyncio
import subprocess
import sys

import asyncpg
from tortoise.context import TortoiseContext
from tortoise.migrations.autodetector import MigrationAutodetector

import wakeboard.schema.root  # noqa: F401  It imports every record.
from tests.support.databases import MIGRATE
from wakeboard.models.storage.database import ORM
from wakeboard.models.storage.rows import Row


def stored_rows(kind=Row):
    return {each for sub in kind.__subclasses__() for each in (sub, *stored_rows(sub)) if each.table}


async def test_the_migrations_equal_the_tables():
    async with TortoiseContext() as context:
        await context.init(config=ORM, init_connections=False)
        assert await MigrationAutodetector(context.apps, ORM["apps"]).changes() == []


async def test_each_record_has_the_columns_of_its_table(database_url):
    connection = await asyncpg.connect(database_url)
    own_columns = """SELECT array_agg(column_name::text) FROM information_schema.columns
                     WHERE table_name = $1 AND column_default IS NULL AND is_generated = 'NEVER'"""
    assert len(stored_rows()) >= 8
    for row in stored_rows():
        assert set(await connection.fetchval(own_columns, row.table)) == set(row.__struct_fields__), row
    await connection.close()


async def test_servers_that_start_together_migrate_once(databases):
    url = databases.postgres.url(databases.create("template0"))
    command = [sys.executable, "-c", MIGRATE, url]
    await asyncio.gather(*[asyncio.to_thread(subprocess.run, command, check=True) for _ in range(3)])
    connection = await asyncpg.connect(url)
    assert await connection.fetchval("SELECT count(*) FROM installation") == 1
    await connection.close()
