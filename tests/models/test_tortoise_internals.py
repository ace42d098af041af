import asyncpg
import pytest
from tortoise.exceptions import OperationalError

from wakeboard.models.records.key import Key
from wakeboard.models.storage.database import migrate, open_database
from wakeboard.models.storage.tortoise_internals import sql_of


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
