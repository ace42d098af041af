"""The writes that only gated cards have. Each checks rights and input, and hands its rule to the write path."""

from collections.abc import Iterable, Sequence
from typing import Any

from wakeboard.models import text
from wakeboard.models.access.withholding import answers_with
from wakeboard.models.agents.members import named
from wakeboard.models.cards import displacing, gated_moves
from wakeboard.models.cards.checks import card_on
from wakeboard.models.cards.commands import begin_card_write, board_holding
from wakeboard.models.gates import forcing, planning, reviewing, submitting
from wakeboard.models.named_queries.cards import CARD, DEPENDENTS
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.card import Card
from wakeboard.models.records.gate import Stage, Verdict
from wakeboard.models.refusals import InvalidInput, Refusal
from wakeboard.models.stages.ranges import check_range
from wakeboard.models.stages.scope import clean_paths
from wakeboard.models.storage.query import Query
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

_AIMS = {Verdict.PASS: Stage.DONE, Verdict.FAIL: Stage.PLANNED, Verdict.BLOCK: Stage.BLOCKED}


@answers_with(Card, "status", "outcome", "stage")
async def plan_card(store: Store, caller: Caller, *, card_id: str | None, **fields: Any) -> Card:
    """`fields` are those of `planning.Plan`."""
    card_id = begin_card_write(caller, card_id, Tool.BOARD_GATE)
    plan = planning.Plan(**fields)
    plan.check()
    expects = [named(caller.organization_id, plan.assignee or "")]
    return await _attempt(
        store, caller, card_id, Stage.PLANNED, lambda uow, card: planning.plan_card(uow, card, plan), expects
    )


@answers_with(Card, "status", "outcome", "stage")
async def submit_card(
    store: Store, caller: Caller, *, card_id: str | None, artifact: str, paths: Sequence[str], confidence: float
) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_GATE)
    text.check_filled("artifact", artifact, text.PROSE)
    cleaned = clean_paths(paths)
    check_range("confidence", confidence)

    def rule(uow: UnitOfWork, card: Card) -> Card | Refusal:
        return submitting.submit(uow, card, artifact, cleaned, confidence)

    return await _attempt(store, caller, card_id, Stage.IN_REVIEW, rule)


@answers_with(Card, "status", "outcome", "stage")
async def review_card(
    store: Store, caller: Caller, *, card_id: str | None, revision: int, verdict: Verdict, notes: str | None = None
) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_GATE)
    text.check_text("notes", notes, text.PROSE)

    def rule(uow: UnitOfWork, card: Card) -> Card:
        return reviewing.review(uow, card, revision, verdict, notes)

    return await _attempt(store, caller, card_id, _AIMS[verdict], rule)


@answers_with(Card, "status", "outcome", "stage")
async def record_check(
    store: Store,
    caller: Caller,
    *,
    card_id: str | None,
    revision: int,
    tests_passed: bool | None = None,
    eval_score: float | None = None,
    notes: str | None = None,
) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_GATE, Scope.CHECKS_WRITE)
    if tests_passed is None and eval_score is None:
        raise InvalidInput("A check says whether the tests passed, or gives an eval score.", "tests_passed")
    check_range("eval_score", eval_score)
    text.check_text("notes", notes, text.PROSE)

    def rule(uow: UnitOfWork, card: Card) -> Card:
        return reviewing.record_check(uow, card, revision, tests_passed, eval_score, notes)

    return await _attempt(store, caller, card_id, Stage.PLANNED if tests_passed is False else Stage.DONE, rule)


@answers_with(Card, "status", "outcome", "stage")
async def approve_card(
    store: Store, caller: Caller, *, card_id: str | None, revision: int, approved: bool, notes: str | None = None
) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_GATE)
    text.check_text("notes", notes, text.PROSE)

    def rule(uow: UnitOfWork, card: Card) -> Card:
        return reviewing.approve(uow, card, revision, approved, notes)

    return await _attempt(store, caller, card_id, Stage.DONE if approved else Stage.BLOCKED, rule)


@answers_with(Card, "status", "outcome", "stage")
async def force_card(store: Store, caller: Caller, *, card_id: str | None, stage: Stage, reason: str) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_GATE)
    text.check_filled("reason", reason, text.PROSE)
    return await _attempt(store, caller, card_id, stage, lambda uow, card: forcing.force(uow, card, stage, reason))


async def _attempt(
    store: Store,
    caller: Caller,
    card_id: str,
    aim: Stage,
    rule: gated_moves.Rule[Card],
    expects: Iterable[Query[Any]] = (),
) -> Card:
    board_id = await board_holding(store, caller, card_id)

    def on_card(uow: UnitOfWork) -> Card | Refusal:
        card = card_on(uow, board_id, card_id)
        return displacing.after_write(uow, card, gated_moves.attempt(uow, card, aim, rule))

    dependents = [DEPENDENTS(card_id)] if aim is Stage.DONE else []
    return await store.write(caller, board_id, on_card, expects=[CARD(card_id), *dependents, *expects])
