"""Runs each recipe of docs/history.md, as it is printed, on a board with a known past."""

import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.servers import environment
from tests.support.world import BLOCKED, DOING, DONE, World
from wakeboard.models.cards.commands import comment_on_card

PAGE = (Path(__file__).parents[1] / "docs/history.md").read_text().partition("\n## Recipes\n")[2]
RECIPES = {title: rest for title, *rest in re.findall(r"^### (.+?)\n.*?^```(\w+)\n(.*?)^```", PAGE, re.M | re.S)}
# What each must print or write, and what it must not.
EXPECTED = {
    "Last week's history": ("ann DONE Recent work", "Old idea"),
    "Last week's history in a spreadsheet": ("Recent work,DONE", "Old idea"),
    "Cycle time": ("Completed: 1\nHalf took at most 3.0 h, and 85% at most 3.0 h\n", None),
    "Spend by day": (" $1.50 for 12,000 tokens\n", "$0.00"),
    "Who finished what": ("ann 1\n", "None"),
    "What is stuck, and why": ("Old idea: ", "Recent work"),
    "The board a week ago": ("Old idea", "Recent work"),
    "Where something was mentioned": ("Recent work", "Old idea"),
    "Feed a plan in": ("Imported 2 cards", None),
}


@pytest.fixture
async def token(server):
    async with World.open(server.database_url, server.redis_url) as world:
        world.now = datetime.now(UTC) - timedelta(days=10)
        await world.create("Old idea", status=BLOCKED)
        world.now += timedelta(days=8)
        card = await world.create("Recent work")
        await world.cancel(await world.create("Dropped"))
        # A lease that began in the past would be over for the server's clock.
        past, world.now = world.now, datetime.now(UTC)
        run = await world.run("ann")
        world.now = past
        await world.move(card, DOING, by=run)
        await comment_on_card(world.store, run, card_id=card.id, body="We were throttled")
        world.now += timedelta(hours=3)
        await world.move(card, DONE, "Done", by=run)
        await world.end(run, usage={"tokens": 12_000, "micro_usd": 1_500_000})
    return world.token


def test_every_recipe_is_checked():
    assert RECIPES.keys() == EXPECTED.keys() and len(RECIPES) == PAGE.count("\n### ")


@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe(title, server, token, tmp_path):
    language, code = RECIPES[title]
    env = environment(url=server.url, token=token)
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    command = [sys.executable, "-c", code] if language == "python" else ["sh", "-ec", code]
    result = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    output = result.stdout + "".join(file.read_text(encoding="utf-8") for file in tmp_path.iterdir())
    wanted, unwanted = EXPECTED[title]
    assert wanted in output
    assert unwanted is None or unwanted not in output
