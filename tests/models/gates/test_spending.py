"""Which card a session's tokens count against, and which sessions stop with it."""

import asyncio

import pytest

from tests.support.gated import IN_PROGRESS
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.records.card import CardStatus as Status
from wakeboard.models.sessions.commands import create_session


@pytest.fixture
async def delegate(world):
    await update_agent(world.store, world.admin, name="ann", roster=["bob"])

    async def delegate(parent):
        return await world.start((await create_session(world.store, parent, agent="bob", message="Help")).id)

    return delegate


async def statuses(world, *runs):
    return [(await world.session(run.id)).status for run in runs]


async def test_a_delegate_spends_the_budget_of_the_card_that_its_parent_was_on(world, delegate):
    first, run = await world.claimed()
    early = await delegate(run)
    await world.submit(first, run)
    second = await world.move(await world.planned(), Status.DOING, by=run)
    late = await delegate(run)
    for spender, tokens in ((early, 1), (late, 20), (run, 300)):
        await world.spend(spender, tokens)
    assert [(await world.gate(card)).tokens_used for card in (first, second)] == [1, 320]
    assert (await world.session(late.id)).card_id == second.id


async def test_tokens_reported_after_the_second_card_is_submitted_are_still_the_second_cards(world):
    first, run = await world.claimed()
    await world.submit(first, run)
    second = await world.move(await world.planned(), Status.DOING, by=run)
    await world.submit(second, run)
    await world.end(run, usage={"tokens": 50})
    assert [(await world.gate(card)).tokens_used for card in (first, second)] == [0, 50]


async def test_a_spent_card_stops_its_delegates_though_their_parent_has_moved_on(world, delegate):
    first, run = await world.claimed(budget_tokens=100)
    early = await delegate(run)
    await world.submit(first, run)
    second = await world.move(await world.planned(), Status.DOING, by=run)
    late = await delegate(run)
    await world.spend(early, 100)
    await world.sweep()
    assert ((await world.gate(first)).blocked_reason, await world.stage(second)) == ("budget", IN_PROGRESS)
    assert await statuses(world, early, late, run) == ["CANCELLED", "RUNNING", "RUNNING"]


async def test_a_late_card_stops_the_delegates_that_outlived_their_parent(world, delegate):
    card, run = await world.claimed(deadline_seconds=60)
    orphan = await delegate(run)
    await world.submit(card, run)
    await world.end(run)
    await world.sweep(seconds=60)
    assert await statuses(world, orphan) == ["CANCELLED"]


@pytest.mark.parametrize(("tokens", "status"), [(99, "RUNNING"), (100, "CANCELLED")])
async def test_a_card_that_is_blocked_already_still_caps_what_its_sessions_spend(world, delegate, tokens, status):
    card, run = await world.claimed(budget_tokens=100)
    orphan = await delegate(run)
    await world.end(run)
    await asyncio.gather(world.spend(orphan, tokens), return_exceptions=True)
    assert ((await world.gate(card)).blocked_reason, await statuses(world, orphan)) == ("parked", [status])


async def test_cancelling_a_card_spares_a_session_that_has_gone_on_to_another(world, delegate):
    first, run = await world.claimed()
    early = await delegate(run)
    await world.submit(first, run)
    second = await world.move(await world.planned(), Status.DOING, by=run)
    await world.cancel(first)
    assert (await statuses(world, early, run), await world.stage(second)) == (["CANCELLED", "RUNNING"], IN_PROGRESS)
