import pytest

from tests.support.github import TOKEN, open_github
from tests.support.github.syncing import Syncing
from wakeboard.team import load_team
from wakeboard.worker.github import api


@pytest.fixture
async def github(monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setattr(api, "WRITE_GAP_SECONDS", 0)
    async with open_github() as opened:
        yield opened


@pytest.fixture
async def sync(crew, github):
    """For a team whose CEO is `boss`, with the default settings."""
    await crew.apply({"name": "ann"}, github=github.table())
    async with Syncing(crew.client) as syncing:
        await syncing.restart(load_team(crew.team_file))
        yield syncing
