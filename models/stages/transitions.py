"""What follows from any change to a gated card, whichever rule made it. `save_card` calls these in turn."""

from datetime import datetime, timedelta

import msgspec
from msgspec.structs import replace

from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.events.recording import differences
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.event import EVERYONE, FieldChange
from wakeboard.models.records.gate import VISIBLE_FIELDS, Attempt, AttemptOutcome, Clause, Gate, Stage, Stop
from wakeboard.models.records.gate_policy import StageCounts
from wakeboard.models.stages import clauses, deadlines
from wakeboard.models.stages.state import gate_of, gating_of, policy_of, update_gating
from wakeboard.models.unit_of_work import UnitOfWork

# The event's reason when a move went round the gates.
FORCED = "forced"
_BLANK = Gate(stage=Stage.BACKLOG)


def staged(uow: UnitOfWork, before: Card | None, card: Card, actor: Caller) -> Card:
    """The card in the stage that its status implies."""
    gate, stage, was = gate_of(card), _stage_of(card), before.stage if before else None
    if stage is not was:
        gate = _entering(uow, card, was, stage, actor)
    if card.assignee and card.assignee not in gate.workers:
        gate = replace(gate, workers=(*gate.workers, card.assignee))
    for session_id in card.runs.keys() - (before.runs.keys() if before else ()):
        if (root_id := uow.require(SESSION(session_id)).root_id) not in gate.trees:
            gate = replace(gate, trees=(*gate.trees, root_id))
    # A card in BACKLOG shows as todo even if it has blockers, since it needs a plan first.
    status = CardStatus.TODO if stage is Stage.BACKLOG else card.status
    gate = deadlines.with_clock_set(uow, card, gate)
    return replace(card, gate=gate, status=status, expires_at=_expiry(uow, card, gate))


def gate_changes(before: Card | None, card: Card) -> tuple[FieldChange, ...]:
    old = gate_of(before) if before else _BLANK
    return tuple(
        FieldChange(change.field, msgspec.to_builtins(change.before), msgspec.to_builtins(change.after))
        for change in (() if old is card.gate else differences(old, card.gate, VISIBLE_FIELDS))
    )


def attempt_made(before: Card | None, card: Card, reason: str | None) -> Attempt | None:
    was = before.stage if before else None
    if card.stage is None or card.stage is was:
        return None
    return Attempt(was, card.stage, AttemptOutcome.FORCED if reason == FORCED else AttemptOutcome.PASSED)


def update_counts(uow: UnitOfWork, before: Card | None, card: Card) -> tuple[str, ...]:
    """Bring the board's counts up to date. Returns the agents whose other cards now wait for another reason."""
    board_id = card.board_id
    old = new = gating_of(uow, board_id)
    left, joined = counted_as(before), counted_as(card)
    if left != joined:
        steps = {name: (name in joined) - (name in left) for name in (*left, *joined)}
        counts: StageCounts = replace(old.counts, **{n: getattr(old.counts, n) + step for n, step in steps.items()})
        new = update_gating(uow, board_id, counts=counts)
    if card.expires_at and not (old.next_expiry and old.next_expiry <= card.expires_at):
        update_gating(uow, board_id, next_expiry=card.expires_at)
        sweep_by(uow, board_id, card.expires_at)

    room_changed = old.has_room_to_wake != new.has_room_to_wake
    others_may_start = room_changed and (new.has_room_to_wake or has_ungated_work(uow.board(board_id)))
    entered_review = new.counts.in_review > old.counts.in_review
    if others_may_start or entered_review or (new.counts.awaiting_room and new.has_room_in_review):
        sweep_by(uow, board_id, uow.now)
    return (EVERYONE,) if room_changed else ()


def has_ungated_work(board: Board) -> bool:
    gated = board.gating.counts.open if board.gating else 0
    return board.counts.todo + board.counts.doing + board.counts.blocked > gated


def _stage_of(card: Card) -> Stage:
    gate = gate_of(card)
    if card.status is CardStatus.DONE:
        return Stage.DONE
    if card.status is CardStatus.DOING:
        return Stage.IN_REVIEW if gate.stage is Stage.IN_REVIEW else Stage.IN_PROGRESS
    if card.status is CardStatus.BLOCKED and card.parked:
        return Stage.BLOCKED
    return Stage.PLANNED if gate.planned else Stage.BACKLOG


def _entering(uow: UnitOfWork, card: Card, was: Stage | None, stage: Stage, actor: Caller) -> Gate:
    gate = replace(gate_of(card), stage=stage, blocked_reason=None)
    if was is Stage.BLOCKED and actor.is_key and stage is not Stage.DONE:
        gate = replace(gate, deadline=None, deadline_stopped_at=None, tokens_used=0, retries=0)
    seconds = gate.deadline_seconds or policy_of(uow, card).deadline_seconds
    if stage is Stage.IN_PROGRESS and gate.deadline is None and seconds:
        gate = replace(gate, deadline=uow.now + timedelta(seconds=seconds))
    if stage is Stage.IN_REVIEW:
        return gate
    if stage is not Stage.BLOCKED:
        return replace(gate, submitted_at=None, awaiting=())
    # A card that is parked for want of reviewers goes on saying so.
    awaiting = gate.awaiting if Clause.NO_REVIEWER in gate.awaiting else ()
    return replace(gate, submitted_at=None, awaiting=awaiting, blocked_reason=_why_blocked(uow, card, actor))


def _why_blocked(uow: UnitOfWork, card: Card, actor: Caller) -> str:
    gate = gate_of(card)
    if gate.blocked_reason:
        return gate.blocked_reason
    if actor is not SYSTEM and (actor.is_key or actor.agent == card.assignee):
        # A note must not pass for one of our own stop reasons, since one of those lets an agent restart the card.
        if card.note in set(Stop):
            return f"{actor.name}: {card.note}"
        return card.note or f"{actor.name} blocked it."
    # A run can end on its last token or second before the clock has seen it.
    return (clauses.used_up(gate, policy_of(uow, card), uow.now) or Stop.PARKED).value


def _expiry(uow: UnitOfWork, card: Card, gate: Gate) -> datetime | None:
    if gate.stage in (Stage.BACKLOG, Stage.BLOCKED, Stage.DONE) or card.handed_in:
        return None
    deadline = None if gate.deadline_stopped_at else gate.deadline
    return deadline if clauses.has_budget(gate, policy_of(uow, card)) else uow.now


def counted_as(card: Card | None) -> tuple[str, ...]:
    if card is None or card.archived:
        return ()
    gate = gate_of(card)
    if gate.stage is Stage.PLANNED and card.in_flight:
        return "planned", "woken"
    return ("in_progress", "awaiting_room") if gate.awaits_room else (gate.stage.lower(),)
