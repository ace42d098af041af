"""Review: who judges, what sends a card back, and that finished work is never stranded."""

from contextlib import aclosing

import pytest

from tests.support.gated import BLOCK, BLOCKED, DONE, FAIL, IN_PROGRESS, IN_REVIEW, PLANNED, refusal
from wakeboard.models.agents.commands import delete_agent, update_agent
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.errors import Forbidden
from wakeboard.models.records.card import CardStatus as Status
from wakeboard.models.records.gate import Risk
from wakeboard.models.sessions.announcing import follow_queue
from wakeboard.models.sessions.commands import create_session


async def missing(world, card):
    return (await refusal(world.move(card, Status.DONE))).clauses


async def reviews(world, *status):
    found = await world.sessions(status=status or None)
    return [session for session in found if session.cause == "REVIEW"]


async def digests(world):
    """Every digest so far, once the owner has read all that there is."""
    for _ in range(3):
        await world.sweep(seconds=61)
        for session in await world.sessions("lead", status=["QUEUED"]):
            await world.end(await world.start(session.id))
    return [session.message for session in await world.sessions("lead")]


async def test_the_card_is_done_when_its_last_clause_passes(world):
    card = await world.submitted(risk=Risk.CRITICAL)
    rex, rae = await world.reviewers(card)
    assert await missing(world, card) == ["human", "reviewer_a", "reviewer_b", "tests"]
    await world.review(card, rae)
    assert await missing(world, card) == ["human", "reviewer_a", "tests"]
    assert (await world.waiting(card)).reason == "REVIEW"
    await world.review(card, rex)
    assert (await world.waiting(card)).reason == "CHECK"
    await world.check(card, rex)
    assert (await missing(world, card), (await world.waiting(card)).reason) == (["human"], "APPROVAL")
    done = await world.approve(card)
    assert (done.stage, done.outcome, done.note, done.gate.retries) == (DONE, "COMPLETED", "The patch", 0)


async def test_the_worker_cannot_review_or_check_its_own_card(world):
    card, run = await world.claimed()
    await world.submit(card, run)
    for caller in (run, await world.run("ann")):
        assert (await refusal(world.review(card, caller))).code == "not_independent"
        assert (await refusal(world.check(card, caller))).code == "not_independent"
    assert (await world.attempts(card))[-1].refusal == "not_independent"


async def test_only_the_panel_gives_verdicts_and_only_reviewers_and_ci_give_checks(world):
    await world.policy(reviewers=["rex", "rae", "cy"])
    card, bob, cy = await world.submitted(), await world.run("bob"), await world.run("cy")
    for caller in (bob, cy, world.admin, world.person):
        assert (await refusal(world.review(card, caller))).code == "not_allowed"
    assert (await refusal(world.check(card, bob))).code == "not_allowed"
    with pytest.raises(Forbidden):
        await world.check(card, world.person)
    assert (await world.check(card, cy)).gate.tests_passed


async def test_a_past_assignee_is_passed_over(world):
    await world.policy(reviewers=["rex", "rae", "cy"])
    card = await world.assign(await world.planned("rex"), "ann")
    await world.move(card, Status.DOING)
    await world.submit(card)
    assert [run.name for run in await world.reviewers(card)] == ["rae", "cy"]
    assert (await refusal(world.review(card, await world.run("rex")))).code == "not_independent"


async def test_an_agent_that_joins_the_workers_tree_loses_its_say_even_after_passing_it(world):
    await update_agent(world.store, world.admin, name="ann", roster=["rex"])
    await world.policy(reviewers=["rex", "rae", "cy"])
    card, run = await world.claimed()
    await world.check(await world.submit(card, run))
    rex, rae = await world.reviewers(card)
    await world.review(card, rex)
    await create_session(world.store, run, agent="rex", message="Help")
    assert (await world.review(card, rae)).gate.awaiting == ("reviewer_b",)
    assert (await refusal(world.review(card, rex))).code == "not_independent"
    assert [run.name for run in await world.reviewers(card)] == ["cy"]


async def test_whoever_delegated_the_work_is_not_independent(world):
    await update_agent(world.store, world.admin, name="rex", roster=["ann"])
    card, rex = await world.planned(), await world.run("rex")
    ann = await world.start((await create_session(world.store, rex, agent="ann", message="Do it")).id)
    await world.move(card, Status.DOING, by=ann)
    await world.submit(card, ann)
    assert (await refusal(world.review(card, rex))).code == "not_independent"


async def test_a_failure_sends_the_card_back_with_findings_and_voids_the_rest(world):
    card = await world.submitted(risk=Risk.CRITICAL)
    rex, rae = await world.reviewers(card)
    await world.review(card, rex)
    await world.check(card)
    await world.approve(card)
    assert (await world.review(card, rae, FAIL, notes="Off by one")).stage is PLANNED
    assert (await world.session(rex.id)).status == "CANCELLED"
    assert [comment.author_name for comment in await world.comments(card) if "Off by one" in comment.body] == ["rae"]
    assert (await refusal(world.check(card))).code == "stale_revision"

    run = await world.wake(card)
    await world.move(card, Status.DOING, by=run)
    await world.submit(card, run)
    assert await missing(world, card) == ["human", "reviewer_a", "reviewer_b", "tests"]
    late = [world.review(card, rae, revision=1), world.check(card, revision=1, tests_passed=True)]
    for write in (*late, world.approve(card, revision=1)):
        assert (await refusal(write)).code == "stale_revision"
    await world.end(rae)  # It owed a verdict on the first revision only.
    await world.acknowledge(rex)
    assert [run.name for run in await world.reviewers(card)] == ["rex", "rae"]


async def test_a_dismissed_reviewers_run_holds_back_only_its_own_next_review(world):
    card = await world.submitted()
    rex, rae = await world.reviewers(card)
    await world.review(card, rae, FAIL)
    await world.end(rae)
    run = await world.wake(card)
    await world.move(card, Status.DOING, by=run)
    await world.submit(card, run)
    await world.sweep()
    queued = {session.agent: session.id for session in await reviews(world, "QUEUED")}
    later = await create_session(world.store, world.admin, agent="rex", message="Something else")
    async with aclosing(follow_queue(world.store, world.admin, ["rex", "rae"])) as queue:
        assert {(await anext(queue)).id for _ in range(2)} == {queued["rae"], later.id}
        await world.start(queued["rae"])
        assert (await refusal(world.start(queued["rex"]))).code == "still_stopping"
        await world.acknowledge(rex)
        assert (await anext(queue)).id == queued["rex"]
    await world.start(queued["rex"])


async def test_the_fourth_failure_blocks_and_no_send_back_counts_against_the_wake_limit(world):
    await configure_board(world.store, world.admin, max_wakes=1)
    card, stages = await world.planned(), []
    for _ in range(4):
        run = await world.wake(card)
        await world.move(card, Status.DOING, by=run)
        await world.submit(card, run)
        await world.end(run)
        rex, rae = await world.reviewers(card)
        stages.append((await world.review(card, rex, FAIL)).stage)
        await world.end(rex)
        await world.acknowledge(rae)
    assert stages == [PLANNED, PLANNED, PLANNED, BLOCKED]
    assert (await world.gate(card)).blocked_reason == "retry_ceiling"
    assert (await refusal(world.move(card, Status.TODO, by=await world.run("lead")))).code == "illegal_move"
    assert (await world.move(card, Status.TODO)).gate.retries == 0


async def test_a_block_verdict_stops_the_card_and_a_force_asks_that_reviewer_again(world):
    card = await world.submitted()
    rex, rae = await world.reviewers(card)
    await world.review(card, rex)
    assert (await world.review(card, rae, BLOCK)).gate.blocked_reason == "reviewer_block"
    await world.force(card, IN_REVIEW)
    await world.end(rae)
    assert [run.name for run in await world.reviewers(card)] == ["rae"]


async def test_only_a_person_approves_and_a_rejection_blocks(world):
    card = await world.submitted(risk=Risk.CRITICAL)
    for caller in (world.admin, await world.run("lead")):
        assert (await refusal(world.approve(card, caller))).code == "not_allowed"
    assert (await world.approve(card, approved=False)).gate.blocked_reason == "human_rejected"


@pytest.mark.parametrize(
    ("threshold", "check", "stage"),
    [
        (None, {"tests_passed": True}, DONE),
        (None, {"tests_passed": False}, PLANNED),
        (None, {"eval_score": 1}, IN_REVIEW),
        (0.8, {"eval_score": 0.8}, DONE),
        (0.8, {"eval_score": 0.79}, PLANNED),
        (0.8, {"tests_passed": True}, IN_REVIEW),
        (0, {"eval_score": 0}, DONE),
    ],
)
async def test_a_card_needs_its_tests_or_its_eval(world, threshold, check, stage):
    card = await world.passed_by_both(await world.submitted(eval_threshold=threshold))
    assert await missing(world, card) == ["tests" if threshold is None else "eval"]
    assert (await world.check(card, **check)).stage is stage


async def test_reviewed_work_outside_a_narrowed_ceiling_is_blocked(world):
    card = await world.check(await world.submitted())
    await world.policy(ceiling=["docs"])
    assert await missing(world, card) == ["scope", "reviewer_a", "reviewer_b"]
    assert (await world.passed_by_both(card)).gate.blocked_reason == "scope"


async def test_each_reviewer_has_one_review_at_a_time(world):
    first, second = await world.submitted("ann"), await world.submitted("bob")
    rex, _ = await world.reviewers(first)
    assert len(await reviews(world)) == 2
    await world.review(first, rex)
    await world.end(rex)
    assert [run.name for run in await world.reviewers(second)] == ["rex"]


async def test_a_paused_board_wakes_no_reviewer(world):
    card = await world.submitted()
    await configure_board(world.store, world.admin, paused=True)
    assert await world.reviewers(card) == []
    await configure_board(world.store, world.admin, paused=False)
    assert len(await world.reviewers(card)) == 2


async def test_the_worker_is_free_once_it_has_submitted(world):
    card, run = await world.claimed()
    following = await world.planned()
    await world.submit(card, run)
    await world.move(card, Status.DOING, "Still only a note", run)
    await world.move(following, Status.DOING, by=await world.wake(following))
    await world.end(run, "exit_1")
    assert await world.stage(card) is IN_REVIEW


async def test_a_third_submission_is_kept_until_there_is_room(world):
    first, _ = await world.submitted("ann"), await world.submitted("bob")
    card, run = await world.claimed("cy")
    refused = await refusal(world.submit(card, run, artifact="Kept"))
    assert (refused.code, refused.stage, refused.cap) == ("wip_limit", IN_REVIEW, 2)
    await world.end(run)
    await world.wake(await world.planned("cy"))
    assert (await world.stage(card), (await world.waiting(card)).reason) == (IN_PROGRESS, "WIP")
    await world.cancel(first)
    await world.sweep()
    gate = await world.gate(card)
    assert (gate.stage, gate.artifact, gate.revision) == (IN_REVIEW, "Kept", 1)
    assert {session.status for session in await reviews(world) if session.card_id == first.id} == {"CANCELLED"}


async def test_a_review_that_ends_with_no_verdict_parks_the_card(world):
    card = await world.submitted()
    rex, rae = await world.reviewers(card)
    await world.end(rex)
    gate = await world.gate(card)
    assert (gate.blocked_reason, gate.artifact) == ("parked", "The patch")
    assert [rex.id in comment.body for comment in await world.comments(card)] == [True]
    assert (await world.session(rae.id)).status == "CANCELLED"


@pytest.mark.parametrize("queued", [False, True])
@pytest.mark.parametrize(("change", "says"), [({"budget": {"tokens": 0}}, "budget"), ({"board": True}, "not seated")])
async def test_a_reviewer_that_cannot_start_parks_the_card(world, change, says, queued):
    card = await world.submitted()
    if queued:
        await world.sweep()
    await update_agent(world.store, world.admin, name="rae", **change)
    await world.sweep()
    assert (await world.gate(card)).artifact == "The patch"
    assert (await world.stage(card), says in (await world.waiting(card)).message) == (BLOCKED, True)
    assert await reviews(world, "QUEUED") == []


async def test_without_two_independent_reviewers_the_card_is_parked_and_says_so(world):
    await world.policy(reviewers=["rex"])
    card = await world.submitted()
    assert await missing(world, card) == ["no-reviewer"]
    await world.sweep()
    gate = await world.gate(card)
    assert (gate.blocked_reason, gate.artifact, await missing(world, card)) == ("parked", "The patch", ["no-reviewer"])
    assert "no-reviewer" in (await digests(world))[0]


@pytest.mark.parametrize(("reviewers", "stage"), [(["rex", "rae"], BLOCKED), (["rex", "rae", "cy"], IN_REVIEW)])
async def test_a_deleted_reviewer_is_replaced_if_there_is_another(world, reviewers, stage):
    await world.policy(reviewers=reviewers)
    card = await world.submitted()
    await world.sweep()
    await delete_agent(world.store, world.admin, name="rex")
    assert len(await world.reviewers(card)) == (2 if stage is IN_REVIEW else 0)
    assert await world.stage(card) is stage


async def test_review_goes_on_when_the_worker_is_deleted(world):
    card = await world.check(await world.submitted())
    await delete_agent(world.store, world.admin, name="ann")
    assert (await world.passed_by_both(card)).stage is DONE


async def test_a_card_that_awaits_only_a_check_or_a_person_is_reported_once(world):
    card = await world.submitted(risk=Risk.CRITICAL)
    rex, rae = await world.reviewers(card)
    await world.review(card, rex)
    assert await digests(world) == []
    await world.review(card, rae)
    (digest,) = await digests(world)
    assert card.id in digest and "waiting for: human, tests" in digest
    await world.check(card)
    assert await digests(world) == [digest]
    await world.approve(card)
    assert "is done" in (await digests(world))[1]
