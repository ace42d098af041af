import asyncio
import subprocess
import sys

import asyncpg
from tortoise.context import TortoiseContext
from tortoise.migrations.autodetector import MigrationAutodetector

from tests.support.databases import MIGRATE
from wakeboard.models.records.registry import STORED
from wakeboard.models.storage.database import ORM


async def test_the_migrations_equal_the_tables():
    async with TortoiseContext() as context:
        await context.init(config=ORM, init_connections=False)
        assert await MigrationAutodetector(context.apps, ORM["apps"]).changes() == []


async def test_each_record_has_the_columns_of_its_table(database_url):
    connection = await asyncpg.connect(database_url)
    own_columns = """SELECT array_agg(column_name::text) FROM information_schema.columns
                     WHERE table_name = $1 AND coalesce(column_default, '') NOT LIKE 'nextval%'"""
    assert len(STORED) >= 21
    for row in STORED:
        assert set(await connection.fetchval(own_columns, row.table)) == set(row.__struct_fields__), row
    await connection.close()


async def test_servers_that_start_together_migrate_once(databases):
    url = databases.postgres.url(databases.create("template0"))
    command = [sys.executable, "-c", MIGRATE, url]
    await asyncio.gather(*[asyncio.to_thread(subprocess.run, command, check=True) for _ in range(3)])
    connection = await asyncpg.connect(url)
    assert await connection.fetchval("SELECT count(*) FROM installation") == 1
    await connection.close()
