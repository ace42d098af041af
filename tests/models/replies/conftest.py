import pytest

from tests.support.gated import GatedWorld


@pytest.fixture
async def gated(world_database_url, redis_url):
    async with GatedWorld.open(world_database_url, redis_url) as opened:
        yield await opened.set_up()
