"""The table of moves, as it binds the ordinary writes, and the record of refused attempts.

An ordinary rule runs as on any card. What it did is then judged, and undone if it was no legal move. So no write,
whichever interface it came by, can go round a gate.
"""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from wakeboard.models.cards import checks
from wakeboard.models.cards.moving import defer_claim
from wakeboard.models.events.recording import record
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.gate import Attempt, AttemptOutcome, Clause, Gate, Risk, Stage, Stop
from wakeboard.models.records.gate_policy import Gating, Policy
from wakeboard.models.refusals import Refusal
from wakeboard.models.stages import clauses
from wakeboard.models.stages.independence import panel_of, require_no_reviewer_works
from wakeboard.models.stages.refusals import GateFailed, IllegalMove, WipLimit
from wakeboard.models.stages.state import gate_of, gating_of, policy_of
from wakeboard.models.unit_of_work import UnitOfWork

T = TypeVar("T")
Rule = Callable[[UnitOfWork, Card], T | Refusal]

BACKLOG, PLANNED, IN_PROGRESS, IN_REVIEW, BLOCKED, DONE = Stage
_AIMS = {CardStatus.TODO: PLANNED, CardStatus.DOING: IN_PROGRESS, CardStatus.BLOCKED: BLOCKED, CardStatus.DONE: DONE}
_WAY_ON = {
    BACKLOG: "The board's owner must plan it first.",
    PLANNED: "Its worker claims it, then submits it for review.",
    IN_PROGRESS: "Its worker submits it for review, with board_gate or submitCard.",
    IN_REVIEW: "Its reviewers decide what comes next.",
    BLOCKED: "A key can return it to todo, and so can the board's owner if it was only parked.",
    DONE: "That is final. Create a new card instead.",
}


def default_risk(policy: Policy) -> Risk:
    return max(Risk.MED, policy.min_risk, key=lambda risk: risk.rank)


def in_backlog(uow: UnitOfWork, card: Card, status: CardStatus | None) -> Card:
    """A new card of a gated board."""
    if status not in (None, CardStatus.TODO):
        raise IllegalMove("On a gated board a new card starts in BACKLOG. Leave the status out, and have it planned.")
    require_no_reviewer_works(uow, card)
    return replace(card, gate=Gate(stage=BACKLOG, risk=default_risk(policy_of(uow, card))))


def through_gate(uow: UnitOfWork, before: Card, rule: Rule[T], status: CardStatus | None) -> T | Refusal:
    """Apply an ordinary rule to a gated card. `status` is the one that the caller asked for, if any."""
    gating = gating_of(uow, before.board_id)
    aim = _AIMS[status] if status and status is not before.status else None
    savepoint = uow.savepoint()
    try:
        if aim is DONE:
            _require_finished(uow, before)  # Before the ordinary rule asks for a note, which would not help.
        result = rule(uow, before)
        if not isinstance(result, Refusal):
            after = uow.require(CARD(before.id))
            aim = gate_of(after).stage
            _require_legal(uow, before, after, gating)
    except Refusal as refusal:
        uow.roll_back(savepoint)
        result = defer_claim(uow, before, refusal) if isinstance(refusal, WipLimit) else refusal
    return _refused(uow, before, aim, result) if aim and isinstance(result, Refusal) else result


def attempt(uow: UnitOfWork, card: Card, aim: Stage, rule: Rule[Card]) -> Card | Refusal:
    """Apply one of the gates' own rules."""
    if card.gate is None:
        raise IllegalMove(f"{card.id} is not a gated card. Move it with an ordinary update.")
    savepoint = uow.savepoint()
    try:
        result = rule(uow, card)
    except Refusal as refusal:
        uow.roll_back(savepoint)
        result = refusal
    return _refused(uow, card, aim, result) if isinstance(result, Refusal) else result


def illegal(card: Card, aim: Stage) -> IllegalMove:
    stage = gate_of(card).stage
    return IllegalMove(f"{card.id} is in {stage}, and you cannot move it from there to {aim}. {_WAY_ON[stage]}")


def require_in_time(uow: UnitOfWork, card: Card) -> None:
    if card.stage is not BLOCKED and clauses.is_late(gate_of(card), uow.now):
        raise IllegalMove(f"{card.id} has passed its deadline, and is about to be blocked. Stop work on it.")


def _refused(uow: UnitOfWork, card: Card, aim: Stage, refusal: Refusal) -> Refusal:
    failing = tuple(refusal.clauses) if isinstance(refusal, GateFailed) else ()
    record(
        uow,
        card.board_id,
        EventKind.GATE_ATTEMPTED,
        reason=refusal.code,
        card=uow.require(CARD(card.id)),
        attempt=Attempt(card.stage, aim, AttemptOutcome.REFUSED, refusal.code, failing),
    )
    return refusal.with_traceback(None)


def _require_legal(uow: UnitOfWork, before: Card, after: Card, gating: Gating) -> None:
    """`gating` is as it was before the move."""
    gate, aim, caller = gate_of(before), gate_of(after).stage, uow.caller
    if after.assignee != before.assignee:
        require_no_reviewer_works(uow, after)
    if gate.stage is aim:
        if gate.submitted_at and not set(after.blocked_by) <= set(before.blocked_by):
            raise IllegalMove(f"{before.id} has been submitted, so it can no longer wait on other cards.")
        return
    if gate.stage is DONE:
        raise illegal(before, aim)
    if after.outcome is Outcome.CANCELLED:
        return
    require_in_time(uow, before)
    is_owner = checks.is_owner(uow, before)
    match gate.stage, aim:
        case Stage.PLANNED, Stage.IN_PROGRESS:
            _require_start(after, gating)
        case Stage.IN_PROGRESS, Stage.PLANNED:
            pass
        case Stage.IN_REVIEW, Stage.DONE:
            _require_finished(uow, before)
        # A card that was blocked before it had a plan goes back to wait for one.
        case Stage.BLOCKED, Stage.PLANNED | Stage.BACKLOG:
            if not (caller.is_key or (is_owner and gate.blocked_reason == Stop.PARKED)):
                raise illegal(before, aim)
        case _, Stage.BLOCKED if caller.is_key or is_owner or caller.agent == before.assignee:
            pass
        case _:
            raise illegal(before, aim)


def _require_start(card: Card, gating: Gating) -> None:
    if card.assignee is None or card.blocked_by:  # Only an operator's edit gets this far.
        raise IllegalMove(f"{card.id} cannot be in progress without an assignee, or with an open blocker.")
    clauses.require(clauses.to_start(gate_of(card), gating.policy))
    if gating.counts.in_progress >= (cap := gating.policy.wip_in_progress):
        message = f"IN_PROGRESS is full, at {cap}. End your turn: you will be woken when there is room."
        raise WipLimit(message, IN_PROGRESS, cap)


def _require_finished(uow: UnitOfWork, card: Card) -> None:
    gate = gate_of(card)
    if card.handed_in:
        return
    if gate.stage is IN_REVIEW or Clause.NO_REVIEWER in gate.awaiting:
        require_in_time(uow, card)
        clauses.require(clauses.to_finish(card, policy_of(uow, card), list(panel_of(uow, card))))
    if gate.stage is not IN_REVIEW:
        raise illegal(card, DONE)
