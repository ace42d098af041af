import asyncpg
import pytest
from tortoise.context import TortoiseContext
from tortoise.exceptions import OperationalError

from wakeboard.models.records.key import Key
from wakeboard.models.storage.database import migrate, open_database, orm_config
from wakeboard.models.storage.tortoise_internals import migrate_in, sql_of


async def test_a_queryset_gives_its_statement_and_parameters_in_any_task(world):
    sql, arguments = sql_of(Key.model.filter(name="x'y").limit(3).values("id"))
    assert (sql, arguments) == ('SELECT "id" "id" FROM "keys" WHERE "name"=$1 LIMIT $2', ["x'y", 3])


async def test_tortoise_uses_our_pool(database_url):
    async with open_database(database_url) as database:
        assert await database.execute_query_dict("SHOW application_name") == [{"application_name": "wakeboard"}]


async def test_migrations_run_inside_our_transaction(databases):
    url = databases.postgres.url(databases.create("template0"))
    connection = await asyncpg.connect(url)
    await connection.execute("CREATE TABLE card_words ()")  # In the way of the third migration.
    with pytest.raises(OperationalError, match="card_words"):
        await migrate(url)
    assert await connection.fetchval("SELECT to_regclass('cards')") is None
    await connection.close()


RELATIONS = """
from tortoise import fields, migrations
from tortoise.migrations import operations as ops

def relation(enforced):
    return fields.ForeignKeyField("trial.Thing", related_name=False, null=True, db_constraint=enforced)

class Migration(migrations.Migration):
    operations = [
        ops.CreateModel("Thing", [("id", fields.IntField(primary_key=True))]),
        ops.CreateModel(
            "Part", [("id", fields.IntField(primary_key=True)), ("a", relation(True)), ("b", relation(False))]
        ),
        ops.AddField("Part", "c", relation(True)),
        ops.AddField("Part", "d", relation(False)),
    ]
"""


async def test_a_migration_makes_only_the_constraints_that_it_asks_for(databases, tmp_path, monkeypatch):
    (package := tmp_path / "trial_migrations").mkdir()
    (package / "__init__.py").touch()
    (package / "0001_relations.py").write_text(RELATIONS)
    monkeypatch.syspath_prepend(tmp_path)
    async with TortoiseContext() as context:
        await context.init(config=orm_config(databases.postgres.url(databases.create("template0"))))
        database = context.connections.get("default")
        await migrate_in(database, {"trial": {"migrations": "trial_migrations", "default_connection": "default"}})
        made = await database.execute_query_dict("SELECT conname, condeferrable FROM pg_constraint WHERE contype = 'f'")
    assert {row["conname"]: row["condeferrable"] for row in made} == {"part_a_id_fkey": True, "part_c_id_fkey": True}
