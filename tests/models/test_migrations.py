import asyncio
import subprocess
import sys

import asyncpg
import pytest
from tortoise.context import TortoiseContext
from tortoise.migrations.autodetector import MigrationAutodetector
from tortoise.migrations.executor import MigrationExecutor, MigrationTarget

from tests.support.databases import MIGRATE
from wakeboard.models.records.registry import STORED
from wakeboard.models.storage.database import ORM, migrate, orm_config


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


async def test_the_database_enforces_the_foreign_keys_that_the_records_ask_it_to(database_url):
    connection = await asyncpg.connect(database_url)
    found = await connection.fetch(
        """SELECT conrelid::regclass::text, attname::text, confrelid::regclass::text FROM pg_constraint
           JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[1] WHERE contype = 'f'"""
    )
    await connection.close()
    async with TortoiseContext() as context:
        await context.init(config=ORM, init_connections=False)
        tables = {f"wakeboard.{row.model.__name__}": row.table for row in STORED}
        declared = {
            (row.table, key["raw_field"], tables[key["python_type"]])
            for row in STORED
            for key in row.model.describe()["fk_fields"]
            if key["db_constraint"]
        }
    assert ("cards", "board_id", "boards") in declared
    assert set(map(tuple, found)) == declared


async def test_a_stored_row_that_points_at_nothing_does_not_stop_the_upgrade(databases):
    url = databases.postgres.url(databases.create("template0"))
    async with TortoiseContext() as context:
        await context.init(config=orm_config(url))
        executor = MigrationExecutor(context.connections.get("default"), ORM["apps"])
        await executor.migrate([MigrationTarget("wakeboard", "0003_search")])
    connection = await asyncpg.connect(url)
    orphan = "INSERT INTO sign_in_codes VALUES ($1, 'key_gone', 'Pat', now())"
    await connection.execute(orphan, "stored")
    await migrate(url)
    assert await connection.fetchval("SELECT issuer_key_id FROM sign_in_codes") == "key_gone"
    with pytest.raises(asyncpg.ForeignKeyViolationError):
        await connection.execute(orphan, "new")
    await connection.close()
