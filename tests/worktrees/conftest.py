import pytest

from tests.support.crew import crew_of
from tests.support.repositories import new_repository


@pytest.fixture
def checkout(tmp_path):
    return new_repository(tmp_path / "repo")


@pytest.fixture
async def crew(org, tmp_path):
    async with crew_of(org, tmp_path) as running:
        yield running
