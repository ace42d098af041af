"""The table of moves, up to review."""

import asyncio
import itertools
import math

import pytest

from tests.support.gated import BACKLOG, BLOCKED, DONE, IN_PROGRESS, IN_REVIEW, PLANNED, refusal
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards.commands import update_card
from wakeboard.models.records.card import CardStatus, Outcome
from wakeboard.models.records.card import CardStatus as Status
from wakeboard.models.records.gate import Attempt, AttemptOutcome, Risk, Stage
from wakeboard.models.refusals import Refusal
from wakeboard.models.schedules.commands import create_schedule, fire_schedule

TODO, DOING = Status.TODO, Status.DOING


async def card_in(world, stage):
    if stage is BACKLOG:
        return await world.create(assignee="ann")
    card = await world.planned()
    if stage is not PLANNED:
        card = await world.move(card, DOING)
    if stage not in (PLANNED, IN_PROGRESS):
        card = await world.submit(card)
    return card if card.stage is stage else await world.force(card, stage)


# Where a key's update or edit takes a card from each stage. A refusal's code stands for no move.
BY_STATUS = {
    BACKLOG: [BACKLOG, "illegal_move", BLOCKED, "illegal_move"],
    PLANNED: [PLANNED, IN_PROGRESS, BLOCKED, "illegal_move"],
    IN_PROGRESS: [PLANNED, IN_PROGRESS, BLOCKED, "illegal_move"],
    IN_REVIEW: ["illegal_move", IN_REVIEW, BLOCKED, "gate_failed"],
    BLOCKED: [PLANNED, "illegal_move", BLOCKED, "illegal_move"],
}


@pytest.mark.parametrize("stage", BY_STATUS)
async def test_updates_and_edits_make_only_the_moves_of_the_table(world, stage):
    writes = [lambda card, status: world.move(card, status), lambda card, status: world.edit(card, status=status)]
    for write, (status, expected) in itertools.product(writes, zip(Status, BY_STATUS[stage], strict=True)):
        card = await card_in(world, stage)
        if isinstance(expected, Stage):
            assert (await write(card, status)).stage is expected
        else:
            assert (await refusal(write(card, status))).code == expected
            assert await world.card(card) == card
            assert (await world.attempts(card))[-1].refusal == expected
        assert (await world.cancel(card)).outcome is Outcome.CANCELLED


@pytest.mark.parametrize("stage", Stage)
async def test_a_plan_and_a_submission_each_start_from_one_stage(world, stage):
    card = await card_in(world, stage)
    if stage is not BACKLOG:
        assert (await refusal(world.plan(card))).code == "illegal_move"
    if stage is not IN_PROGRESS:
        assert (await refusal(world.submit(card))).code == "illegal_move"
    assert await world.card(card) == card


async def test_done_is_final(world):
    card = await card_in(world, DONE)
    assert (await refusal(world.move(card, TODO))).code == "already_resolved"
    assert (await refusal(world.edit(card, status=TODO))).code == "illegal_move"
    assert (await refusal(world.force(card, PLANNED))).code == "illegal_move"
    assert (await world.edit(card, title="Better")).stage is DONE


async def test_a_new_card_waits_in_backlog_whatever_it_is_given(world):
    blocker = await world.create()
    card = await world.create(assignee="ann", blocked_by=[blocker.id])
    await world.sweep()
    assert (card.stage, card.status, (await world.waiting(card)).reason) == (BACKLOG, TODO, "PLAN")
    assert await world.sessions() == []
    for status in (DOING, Status.BLOCKED, Status.DONE):
        assert (await refusal(world.create(status=status, body="x", assignee="ann"))).code == "illegal_move"

    card = await world.plan(card)
    assert (card.stage, card.status) == (PLANNED, Status.BLOCKED)
    await world.force(blocker, DONE)
    assert (await world.wake(card)).name == "ann"


async def test_only_the_owner_or_a_key_plans(world):
    card = await world.create()
    assert (await refusal(world.plan(card, by=await world.run("ann")))).code == "not_allowed"
    assert (await refusal(world.plan(card, "nobody"))).code == "unknown_member"
    assert (await refusal(world.plan(card, criteria=" "))).field == "criteria"
    assert (await world.plan(card, by=await world.run("lead"))).gate.risk is Risk.MED


@pytest.mark.parametrize(
    ("field", "allowed", "beyond"),
    [
        ("risk", Risk.HIGH, Risk.MED),
        ("eval_threshold", 0.7, 0.69),
        ("budget_tokens", 1000, 1001),
        ("deadline_seconds", 60, 61),
        ("assignee", "bob", "REX"),
    ],
)
async def test_the_policy_bounds_an_agents_plan_but_not_a_keys(world, field, allowed, beyond):
    await world.policy(
        min_risk=Risk.HIGH,
        min_eval_threshold=0.7,
        budget_tokens=1000,
        deadline_seconds=60,
        reviewers=["rex", "rae", "cy"],
    )
    card, lead = await world.create(), await world.run("lead")
    assert (await refusal(world.plan(card, by=lead, **{field: beyond}))).code == "not_allowed"
    assert (await world.plan(card, by=lead, **{field: allowed})).gate.risk is Risk.HIGH
    assert (await world.planned(**{field: beyond})).stage is PLANNED


async def test_no_agent_gives_a_card_to_a_reviewer(world):
    card, lead = await world.planned(), await world.run("lead")
    assert (await refusal(world.create(by=lead, assignee="rex"))).code == "not_allowed"
    assert (await refusal(world.assign(card, "rex", lead))).code == "not_allowed"
    await world.assign(card, None, lead)
    assert (await refusal(world.move(card, DOING, by=await world.run("rex")))).code == "not_allowed"
    assert (await world.gate(card)).workers == ("ann",)


async def test_scope_is_checked_at_the_plan_the_claim_and_the_submission(world):
    await world.policy(ceiling=["src", "docs"])
    card = await world.create()
    assert (await refusal(world.plan(card, scope=["src", "src2"]))).clauses == ["scope"]
    await world.plan(card, scope=["src/app"])
    await world.policy(ceiling=["docs"])
    assert (await refusal(world.move(card, DOING))).clauses == ["scope"]
    await world.policy(ceiling=["src", "docs"])
    await world.move(card, DOING)
    for path in ("src/apple.py", "src/app/../a.py", "docs/a.md"):
        assert (await refusal(world.submit(card, paths=["src/app/a.py", path]))).clauses == ["scope"]
    assert (await world.submit(card, paths=["./src/app/a.py"])).gate.paths == ("src/app/a.py",)


async def test_a_card_with_no_scope_takes_the_ceiling(world):
    await world.policy(ceiling=["docs"])
    card, run = await world.claimed()
    assert (await refusal(world.submit(card, run, paths=["src/a.py"]))).clauses == ["scope"]
    assert (await world.submit(card, run, paths=["docs/a.md"])).stage is IN_REVIEW


@pytest.mark.parametrize(
    ("risk", "thresholds", "too_low", "enough"),
    [
        (Risk.LOW, {}, 0.59, 0.60),
        (None, {}, 0.79, 0.80),
        (Risk.HIGH, {}, 0.94, 0.95),
        (Risk.CRITICAL, {}, 0.98, 0.99),
        (Risk.HIGH, {"high": 0.5}, 0.49, 0.5),
    ],
)
async def test_confidence_must_reach_its_tiers_threshold(world, risk, thresholds, too_low, enough):
    await world.policy(thresholds=thresholds)
    card, run = await world.claimed(risk=risk)
    assert (await refusal(world.submit(card, run, confidence=too_low))).clauses == ["conf"]
    assert await world.card(card) == card
    assert (await world.submit(card, run, confidence=enough)).gate.revision == 1


async def test_a_failed_gate_lists_every_clause_and_is_recorded(world):
    card, run = await world.claimed(scope=["docs"], budget_tokens=10)
    await world.spend(run, 10)
    assert (await refusal(world.submit(card, run, confidence=0))).clauses == ["budget", "scope", "conf"]
    event = (await world.events())[-1]
    assert (event.kind, event.actor_id) == ("GATE_ATTEMPTED", run.id)
    failed = ("budget", "scope", "conf")
    assert event.attempt == Attempt(IN_PROGRESS, IN_REVIEW, AttemptOutcome.REFUSED, "gate_failed", failed)


async def test_only_the_holder_submits(world):
    card, _ = await world.claimed()
    for other in ("ann", "bob", "lead"):
        assert (await refusal(world.submit(card, await world.run(other)))).code == "already_claimed"


@pytest.mark.parametrize("confidence", [-0.1, 1.01, math.nan])
async def test_a_confidence_is_from_0_to_1(world, confidence):
    assert (await refusal(world.submit(await world.create(), confidence=confidence))).field == "confidence"


async def test_the_fourth_card_waits_for_room_counting_wakes_that_are_out(world):
    cards = [await world.planned(name) for name in ("ann", "bob", "cy", "di")]
    await world.sweep()
    assert [session.agent for session in await world.sessions()].count("di") == 0
    assert [(await world.waiting(card)).reason for card in cards] == ["GATEWAY"] * 3 + ["WIP"]
    runs = [await world.wake(card) for card in cards[:3]]
    for card, run in zip(cards, runs, strict=False):
        await world.move(card, DOING, by=run)
    refused = await refusal(world.move(cards[3], DOING))
    assert (refused.code, refused.stage, refused.cap) == ("wip_limit", IN_PROGRESS, 3)
    await world.submit(cards[0], runs[0])
    assert (await world.wake(cards[3])).name == "di"


async def test_a_wake_that_loses_its_place_is_cleared_not_parked(world):
    await world.policy(wip_in_progress=1)
    card, other = await world.planned("ann"), await world.planned("bob")
    run = await world.wake(card)
    await world.move(other, DOING)
    assert (await refusal(world.move(card, DOING, by=run))).code == "wip_limit"
    await world.end(run)
    assert (await world.waiting(card)).reason == "WIP"
    await world.cancel(other)
    assert (await world.wake(card)).id != run.id


async def test_caps_hold_when_everyone_moves_at_once_through_two_servers(world, world_database_url, redis_url):
    names = [(await world.hire(f"agent{n}")).name for n in range(12)]
    cards = [await world.planned(name) for name in names]
    async with world.second_server(world_database_url, redis_url) as other:
        for write in (lambda via, card: via.move(card, DOING), lambda via, card: via.submit(card)):
            writes = map(write, itertools.cycle([world, other]), cards)
            results = await asyncio.gather(*writes, return_exceptions=True)
            cards = [result for result in results if not isinstance(result, Refusal)]
            assert {result.code for result in results if isinstance(result, Refusal)} == {"wip_limit"}
            assert len(cards) == {IN_PROGRESS: 3, IN_REVIEW: 2}[cards[0].stage]


async def test_a_full_stage_does_not_hold_back_an_older_ungated_card(world):
    await configure_board(world.store, world.admin, gates=None)
    old = await world.create(assignee="bob", priority=-1)
    await world.policy(wip_in_progress=1)
    first, second = await world.planned("ann"), await world.planned("bob")
    run = await world.wake(old)
    assert ((await world.waiting(first)).reason, (await world.card(second)).wake_count) == ("GATEWAY", 0)
    assert (await refusal(world.submit(old, run))).code == "illegal_move"
    assert (await world.move(old, Status.DONE, "Done", run)).gate is None


async def test_a_card_stays_gated_when_the_policy_is_removed(world):
    card, run = await world.claimed()
    await configure_board(world.store, world.admin, gates=None)
    assert (await world.create()).gate is None
    assert (await refusal(world.move(card, Status.DONE, "Done", run))).code == "illegal_move"
    await world.check(await world.submit(card, run))
    assert (await world.passed_by_both(card)).stage is DONE


async def test_a_holder_that_adds_a_blocker_gives_up_its_place(world):
    card, run = await world.claimed()
    waiting = await world.wait_on(card, await world.create(), by=run)
    assert (waiting.stage, waiting.status) == (PLANNED, Status.BLOCKED)
    assert (await world.board()).gating.counts.in_progress == 0


async def test_submitted_work_cannot_be_made_to_wait_or_be_handed_on(world):
    card, blocker = await world.submitted(), await world.create()
    writes = [world.wait_on(card, blocker), world.edit(card, blocked_by=[blocker.id]), world.edit(card, assignee="bob")]
    assert [(await refusal(write)).code for write in writes] == ["illegal_move"] * 3


async def test_the_holders_own_block_is_final_for_agents(world):
    card, run = await world.claimed()
    assert (await world.move(card, Status.BLOCKED, "No access", run)).gate.blocked_reason == "No access"
    lead = await world.run("lead")
    for write in (world.move(card, TODO, by=lead), world.assign(card, "bob", lead), world.move(card, DOING, by=run)):
        assert (await refusal(write)).code == "illegal_move"
    assert (await world.assign(card, "bob")).gate.blocked_reason is None


async def test_a_bystander_cannot_block_a_card(world):
    card = await world.planned()
    assert (await refusal(world.move(card, Status.BLOCKED, "No", await world.run("bob")))).code == "illegal_move"


async def test_only_the_owner_or_a_key_revives_a_parked_card(world):
    card, run = await world.claimed()
    await world.end(run)
    assert (await world.gate(card)).blocked_reason == "parked"
    assert (await refusal(world.move(card, TODO, by=await world.run("ann")))).code == "illegal_move"
    assert (await world.move(card, TODO, by=await world.run("lead"))).stage is PLANNED


async def test_a_force_needs_a_person_or_an_admin_and_is_recorded(world):
    card = await world.planned()
    for caller in (await world.run("lead"), await world.key("agents:write")):
        assert (await refusal(world.force(card, DONE, caller))).code == "not_allowed"
    assert (await refusal(world.force(card, IN_REVIEW))).code == "illegal_move"
    assert (await world.force(card, DONE, world.person)).note == "Urgent"
    assert (await world.attempts(card))[-1] == Attempt(PLANNED, DONE, AttemptOutcome.FORCED)
    assert "Urgent" in (await world.comments(card))[-1].body


@pytest.mark.parametrize(
    "policy",
    [
        {"wip_in_progress": 0},
        {"wip_in_review": 1001},
        {"retry_ceiling": -1},
        {"thresholds": {"high": 95}},
        {"min_eval_threshold": 2},
        {"budget_tokens": 0},
        {"deadline_seconds": 2**31 - 1},
        {"ceiling": []},
        {"ceiling": ["../other"]},
        {"ceiling": ["a\0"]},
    ],
)
async def test_a_bad_policy_names_its_field(world, policy):
    assert [(await refusal(world.policy(**policy))).field] == list(policy)


async def test_a_policy_names_only_agents_that_exist(world):
    assert (await refusal(world.policy(reviewers=["rex", "ray\0"]))).code == "unknown_member"


async def test_a_schedules_standing_card_is_never_gated_and_takes_no_place(world):
    await world.policy(wip_in_progress=1)
    schedule = await create_schedule(world.store, world.admin, agent="bob", cron="0 9 * * *", prompt="Tidy up")
    await fire_schedule(world.store, world.admin, schedule_id=schedule.id)
    (session,) = await world.sessions("bob")
    run = await world.start(session.id)
    assert (await world.claimed())[0].stage is IN_PROGRESS
    done = await update_card(world.store, run, card_id=session.card_id, status=Status.DONE, note="Tidy")
    assert (done.status, done.gate) == (Status.DONE, None)


@pytest.mark.parametrize("write", ["block", "reassign", "submit", "force", "wait"])
async def test_an_operators_write_stops_the_worker_and_leaves_the_card_as_it_was_put(world, write):
    card, run = await world.claimed()
    operator, blocker = await world.key("admin"), await world.create()
    stage, make = {
        "block": (BLOCKED, lambda: world.move(card, CardStatus.BLOCKED, "Stop", by=operator)),
        "reassign": (PLANNED, lambda: world.assign(card, "bob", by=operator)),
        "submit": (IN_REVIEW, lambda: world.submit(card, by=operator)),
        "force": (BACKLOG, lambda: world.force(card, BACKLOG, by=operator)),
        "wait": (PLANNED, lambda: world.edit(card, blocked_by=[blocker.id])),
    }[write]
    await make()
    assert ((await world.session(run.id)).stop_reason, await world.stage(card)) == ("card_changed", stage)


async def test_a_verdict_does_not_stop_a_worker_that_is_winding_up(world):
    card, run = await world.claimed()
    await world.submit(card, run)
    await world.check(card, tests_passed=False)
    assert (await world.session(run.id)).live
