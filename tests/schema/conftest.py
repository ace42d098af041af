import pytest

from wakeboard.models.wiring import open_store


@pytest.fixture
async def store(server):
    """In this process, on the server's database."""
    async with open_store(server.database_url, server.redis_url) as opened:
        yield opened
