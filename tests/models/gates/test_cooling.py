"""Gated cards during a cooldown: their deadlines stand still, and their reviews are not lost."""

from datetime import timedelta

import pytest

from tests.support.gated import BLOCKED, IN_REVIEW, PLANNED
from tests.support.world import DOING
from wakeboard.models.agents.commands import update_agent

TWO_HOURS = timedelta(hours=2)


async def test_the_deadline_stands_still_while_the_worker_cools_down(world):
    card, run = await world.claimed(deadline_seconds=600)
    await world.end(run, "rate_limited", retry_at=world.now + TWO_HOURS)
    await world.sweep(hours=2)
    assert await world.stage(card) is PLANNED
    claimed = await world.move(card, DOING, by=await world.wake(card))
    assert (claimed.gate.deadline, claimed.gate.deadline_stopped_at) == (card.gate.deadline + TWO_HOURS, None)
    await world.sweep(seconds=600)
    assert (await world.gate(card)).blocked_reason == "timeout"


async def test_a_review_waits_out_a_cooldown_and_so_does_the_deadline(world):
    card = await world.submitted(deadline_seconds=600)
    limited, other = await world.reviewers(card)
    await world.review(card, other)
    await world.end(limited, "rate_limited", retry_at=world.now + TWO_HOURS)
    await world.sweep(hours=1)
    assert await world.reviewers(card) == []
    await world.sweep(hours=1)
    (again,) = await world.reviewers(card)
    reviewed = await world.review(card, again)
    assert (again.agent, reviewed.gate.deadline) == (limited.agent, card.gate.deadline + TWO_HOURS)


@pytest.mark.parametrize(("retries", "stage"), [(0, BLOCKED), (1, IN_REVIEW)])
async def test_an_interrupted_review_is_retried_if_its_reviewer_has_retries(world, retries, stage):
    await update_agent(world.store, world.admin, name="rex", retries=retries)
    card = await world.submitted()
    of_rex, _ = await world.reviewers(card)
    await world.end(of_rex, "signal_9")
    assert (await world.reviewers(card), await world.stage(card)) == ([], stage)
    await world.sweep(seconds=10)
    assert len(await world.reviewers(card)) == retries
