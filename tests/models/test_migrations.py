import asyncio
import subprocess
import sys
from importlib import import_module

import asyncpg
import pytest
from tortoise.context import TortoiseContext
from tortoise.migrations.autodetector import MigrationAutodetector
from tortoise.migrations.executor import MigrationExecutor, MigrationTarget

from tests.support.databases import MIGRATE
from tests.support.world import BLOCKED, DONE, TODO
from wakeboard.models.agents.commands import update_agent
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


async def test_cards_that_were_parked_before_the_reason_was_kept_come_back_too(world):
    await update_agent(world.store, world.admin, name="ann", budget={"tokens": 10})
    await world.end(await world.run("ann"), usage={"tokens": 10})
    unaffordable, blocker = await world.create(assignee="ann"), await world.create(status=DONE, body="Done")
    waiting, by_hand = [await world.create(blocked_by=[blocker.id]) for _ in range(2)]
    await world.move(by_hand, BLOCKED, "Ask legal first")
    await world.edit(blocker, status=TODO)
    await world.cancel(blocker)
    await world.sweep()
    pool = world.store.database.pool
    forget = "UPDATE cards SET park_reason = NULL, retry_at = NULL WHERE organization_id = $1"
    await pool.execute(forget, world.admin.organization_id)
    await pool.execute(import_module("wakeboard.models.migrations.0015_park_reasons").NAME_THE_REASONS)

    await world.sweep()
    assert (await world.card(unaffordable)).parked
    await update_agent(world.store, world.admin, name="ann", budget={"tokens": 20})
    await world.edit(blocker, status=TODO)
    await world.move(blocker, DONE, "Done after all")
    assert [(await world.card(each)).status for each in (unaffordable, waiting, by_hand)] == [TODO, TODO, BLOCKED]
