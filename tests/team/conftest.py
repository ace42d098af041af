import pytest

from wakeboard.client import AsyncClient
from wakeboard.team import apply_team, load_team


@pytest.fixture
async def client(org):
    async with AsyncClient(org.url, org.token) as opened:
        yield opened


@pytest.fixture
def apply(client, tmp_path):
    """Writes a team file and applies it. Returns the changes by name."""

    async def apply(text, file="team.toml", **options):
        (tmp_path / file).write_text(text)
        return {change.name: change for change in await apply_team(client, load_team(tmp_path / file), **options)}

    return apply
