"""A card's time and tokens."""

from datetime import timedelta

import pytest

from tests.support.gated import BLOCKED, IN_PROGRESS, IN_REVIEW, PLANNED, refusal
from wakeboard.clock import deadlines
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.records.card import CardStatus as Status
from wakeboard.models.sessions.commands import create_session


@pytest.mark.parametrize(("policy", "plan"), [(60, None), (None, 60), (600, 60)])
async def test_the_deadline_runs_from_the_first_claim(world, policy, plan):
    await world.policy(deadline_seconds=policy)
    card = await world.planned(deadline_seconds=plan)
    await world.sweep(days=1)
    await world.move(card, Status.DOING)
    await world.sweep(seconds=30)
    await world.move(card, Status.TODO)
    run = await world.wake(card)
    await world.move(card, Status.DOING, by=run)
    await world.sweep(seconds=29)
    assert await world.stage(card) is IN_PROGRESS
    await world.sweep(seconds=1)
    assert (await world.gate(card)).blocked_reason == "timeout"
    assert (await world.session(run.id)).status == "CANCELLED"


async def test_a_card_with_neither_limit_has_none(world):
    card, run = await world.claimed()
    await world.spend(run, 10**12)
    await world.sweep(days=1000)
    assert (await world.submit(card, run)).stage is IN_REVIEW


async def test_an_expired_card_cannot_move_before_the_clock_blocks_it(world):
    await world.policy(deadline_seconds=60)
    reviewed = await world.passed_by_both(await world.submitted("bob"))
    card, run = await world.claimed()
    world.now += timedelta(seconds=60)
    for write in (world.submit(card, run), world.move(card, Status.TODO, by=run), world.check(reviewed)):
        assert "deadline" in (await refusal(write)).message
    await world.sweep()
    assert [(await world.gate(each)).blocked_reason for each in (card, reviewed)] == ["timeout"] * 2


async def test_a_timeout_in_review_stops_the_reviewers_but_not_the_workers_next_card(world):
    card, run = await world.claimed(deadline_seconds=60)
    await world.submit(card, run)
    following = await world.move(await world.planned(), Status.DOING, by=run)
    reviewers = await world.reviewers(card)
    await world.sweep(seconds=60)
    assert [(await world.session(each.id)).status for each in reviewers] == ["CANCELLED"] * 2
    assert (await world.stage(card), await world.stage(following)) == (BLOCKED, IN_PROGRESS)


async def test_more_cards_than_one_sweep_takes_all_expire(world, monkeypatch):
    monkeypatch.setattr(deadlines, "AT_ONCE", 2)
    cards = [await world.force(await world.planned(deadline_seconds=s), IN_PROGRESS) for s in (1, 2, 3, 4, 5, 9)]
    await world.sweep(seconds=5)
    assert [await world.stage(card) for card in cards] == [BLOCKED] * 5 + [IN_PROGRESS]
    await world.sweep(seconds=4)
    assert await world.stage(cards[-1]) is BLOCKED


async def test_the_budget_counts_delegates_on_other_boards_and_stops_them_too(world):
    await world.hire("far", board=True)
    await update_agent(world.store, world.admin, name="ann", roster=["far"])
    card, run = await world.claimed(budget_tokens=100)
    child = await world.start((await create_session(world.store, run, agent="far", message="Help")).id)
    await world.spend(run, 50)
    await world.spend(child, 49)
    await world.sweep()
    assert await world.stage(card) is IN_PROGRESS
    await world.spend(child, 50)
    await world.sweep()
    assert (await world.gate(card)).blocked_reason == "budget"
    assert [(await world.session(each.id)).status for each in (run, child)] == ["CANCELLED"] * 2


@pytest.mark.parametrize(("used", "allowed"), [(99, True), (100, False)])
async def test_a_claim_needs_budget(world, used, allowed):
    await world.policy(budget_tokens=100)
    card = await world.planned()
    run = await world.wake(card)
    await world.spend(run, used)
    claim = world.move(card, Status.DOING, by=run)
    assert (await claim).stage is IN_PROGRESS if allowed else (await refusal(claim)).clauses == ["budget"]


async def test_a_run_that_ends_on_its_last_token_blocks_for_budget_not_as_parked(world):
    card, run = await world.claimed(budget_tokens=100)
    await world.end(run, usage={"tokens": 100})
    assert (await world.gate(card)).blocked_reason == "budget"


async def test_a_key_restarts_time_and_tokens_and_the_owner_does_not(world):
    card, run = await world.claimed(budget_tokens=100, deadline_seconds=60)
    await world.end(run, usage={"tokens": 90})
    await world.sweep(seconds=60)
    assert (await world.move(card, Status.TODO, by=await world.run("lead"))).gate.tokens_used == 90
    await world.sweep()
    assert (await world.gate(card)).blocked_reason == "timeout"
    gate = (await world.move(card, Status.TODO)).gate
    assert (gate.stage, gate.tokens_used, gate.deadline) == (PLANNED, 0, None)
    assert (await world.move(card, Status.DOING)).gate.deadline == world.now + timedelta(seconds=60)


async def test_a_card_outside_a_narrowed_ceiling_is_blocked_instead_of_woken(world):
    card = await world.planned(scope=["src"])
    await world.policy(ceiling=["docs"])
    await world.sweep()
    assert ((await world.gate(card)).blocked_reason, await world.sessions()) == ("scope", [])
