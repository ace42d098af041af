"""The short form of `scripts/bench night`: the real Claude Code and Codex, every trouble, and no person."""

import pytest

from tests.support.landing import LAND, commit_files
from tests.support.night.audit import audit
from tests.support.night.plan import Trouble, full_night, short_night
from tests.support.night.project import MISTAKE
from tests.support.night.running import run_night
from tests.support.repositories import git
from tests.support.sandbox import skip_without_sandbox


@pytest.mark.timeout(900)
async def test_every_card_lands_once_through_all_that_a_night_brings(tmp_path, database_url, redis_url):
    skip_without_sandbox()  # There `init` gives the agents no shell.
    morning = await run_night(short_night(), tmp_path, database_url, redis_url)
    story, checkout = morning.story, morning.checkout

    result = audit(morning)
    assert (result.problems, result.landed_once, result.red_moves) == ([], 12, 0)
    assert story.happened.keys() == set(Trouble)

    # The audit can fail: the branch is red for one move, and one card's commit comes a second time.
    card_id, card = next(iter(story.cards.items()))
    good = git(checkout, "rev-parse", LAND)
    bad = commit_files(checkout, good, {card.path: f"{MISTAKE}\n"})
    again = git(checkout, "commit-tree", "-p", bad, "-m", f"Again\n\nWakeboard-Card: {card_id}", f"{good}^{{tree}}")
    for commit in (bad, again):
        git(checkout, "update-ref", f"refs/heads/{LAND}", commit)
    story.happened[Trouble.STALL] = 0
    assert audit(morning).problems == [
        f"{card_id}: it has 2 commits on the branch",
        f"the branch stood at {bad}, where the check fails",
        "a stall was planned 1 more times than it happened",
    ]


def test_the_full_night_is_as_published():
    plan = full_night()
    assert (len(plan.cards), len(plan.agents), plan.files, len(plan.conflicts_at)) == (100, 8, 10_000, 20)
    assert sum(card.fails_check for card in plan.cards) == 10
    assert (plan.server_settings, plan.agent_settings) == ({}, {})
    for trouble in (Trouble.USAGE_LIMIT, Trouble.API_ERRORS, Trouble.STALL):
        assert {plan.agents[card.agent] for card in plan.cards if card.trouble is trouble} == {"claude-code", "codex"}
