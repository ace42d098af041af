import asyncpg
import pytest

from tests.support.calls import hire, new_card


@pytest.fixture
async def card_id(org):
    return await new_card(await hire(org, "ann", "bob"))


@pytest.fixture
async def rows(server, org):
    """`await rows()` counts the organization's rows of attachments and of chunks, whatever their state."""
    database = await asyncpg.connect(server.database_url)
    sql = """SELECT count(DISTINCT attachments.id), count(attachment_id) FROM attachments
             LEFT JOIN attachment_chunks ON attachment_id = attachments.id WHERE organization_id = $1"""

    async def count():
        return tuple(await database.fetchrow(sql, org.id))

    yield count
    await database.close()
