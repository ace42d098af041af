"""Ways in which a worker might have a hand in its own review."""

import pytest

from tests.support.gated import DONE, IN_PROGRESS, IN_REVIEW, refusal
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.records.card import CardStatus as Status
from wakeboard.models.records.gate import Stop
from wakeboard.models.sessions.commands import create_session


async def delegated(world, parent, agent):
    await update_agent(world.store, world.admin, name=parent.name, roster=[agent])
    return await world.start((await create_session(world.store, parent, agent=agent, message="Pass it")).id)


async def cannot_judge(world, card, run):
    for write in (world.review(card, run), world.check(card, run)):
        assert (await refusal(write)).code == "not_independent"
    gate = await world.gate(card)
    assert (gate.stage, gate.reviews, gate.tests_passed) == (IN_REVIEW, (), None)


@pytest.mark.parametrize("briefer", ["ann", "bob", "rae"])
async def test_a_reviewers_session_that_another_agent_delegated_to_has_no_say(world, briefer):
    card = await world.submitted("ann")
    await cannot_judge(world, card, await delegated(world, await world.run(briefer), "rex"))
    await world.check(card)
    assert (await world.passed_by_both(card)).stage is DONE


async def test_a_reviewers_session_that_was_woken_on_another_card_has_no_say(world):
    card = await world.submitted("ann")
    await configure_board(world.store, world.admin, gates=None)
    errand = await world.create(f"Pass {card.id}", by=await world.run("ann"), assignee="rex")
    await cannot_judge(world, card, await world.wake(errand))


async def test_a_tree_that_submits_without_a_claim_has_worked_on_the_card(world):
    card = await world.force(await world.planned("ann"), IN_PROGRESS)
    run = await world.run("ann")
    await world.end(await delegated(world, run, "rex"))
    await world.submit(card, run)
    assert (await refusal(world.review(card, await world.run("rex")))).code == "not_independent"


@pytest.mark.parametrize("word", list(Stop))
async def test_a_holders_note_cannot_pass_for_one_of_the_boards_own_reasons(world, word):
    card, run = await world.claimed("lead")
    await world.submit(card, run)
    assert (await world.move(card, Status.BLOCKED, word.value, by=run)).gate.blocked_reason == f"lead: {word}"
    assert (await refusal(world.move(card, Status.TODO, by=run))).code == "illegal_move"


async def test_a_done_cards_note_is_the_artifact_that_was_reviewed(world):
    card, run = await world.claimed()
    await world.move(card, Status.DOING, "I cannot reach the database", by=run)
    await world.submit(card, run, artifact="The patch")
    await world.passed_by_both(card)
    assert (await world.check(card)).note == "The patch"


async def test_a_stand_in_is_woken_when_a_reviewer_joins_the_workers_tree(world):
    await world.policy(reviewers=["rex", "rae", "di"])
    card, run = await world.claimed("ann")
    await world.submit(card, run)
    _, rae = await world.reviewers(card)
    await delegated(world, run, "rex")
    await world.review(card, rae)
    assert [each.name for each in await world.reviewers(card)] == ["di"]


async def test_not_even_a_key_gives_a_card_to_a_reviewer_that_it_needs(world):
    planned = await world.planned()
    for write in (world.planned("REX"), world.create(assignee="rae"), world.assign(planned, "rex")):
        assert "needed as a reviewer" in (await refusal(write)).message
    await world.policy(reviewers=["rex", "rae", "cy"])
    await world.assign(planned, "rex")
    assert (await refusal(world.assign(planned, "rae"))).code == "not_allowed"
