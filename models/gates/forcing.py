"""Forcing a move, which is the only way to bypass the gates."""

from msgspec.structs import replace

from wakeboard.models.cards import checks, moving, wake_limit
from wakeboard.models.cards.changes import save_card, without_wake
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.gates.planning import back_in_line
from wakeboard.models.gates.submitting import handed_in, in_review
from wakeboard.models.records.caller import Scope
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.gate import Stage, Verdict
from wakeboard.models.refusals import NotAllowed
from wakeboard.models.stages.refusals import IllegalMove
from wakeboard.models.stages.state import gate_of, with_gate
from wakeboard.models.stages.transitions import FORCED
from wakeboard.models.unit_of_work import UnitOfWork


def force(uow: UnitOfWork, before: Card, stage: Stage, reason: str) -> Card:
    caller = uow.caller
    if not (caller.is_person or caller.has(Scope.ADMIN)):
        raise NotAllowed("Only a person's key or an admin key can force a card.")
    if before.stage is Stage.DONE:
        raise IllegalMove(f"{before.id} is done, which is final. Create a new card instead.")
    if before.stage is stage:
        raise IllegalMove(f"{before.id} is already in {stage}.")
    card = wake_limit.refill(_put_in(uow, before, stage, reason))
    card = save_card(uow, before, card, kind=EventKind.GATE_ATTEMPTED, reason=FORCED)
    add_comment(uow, card, f"Forced from {before.stage} to {stage}.\n\n{reason}", caller)
    return card


def _put_in(uow: UnitOfWork, card: Card, stage: Stage, reason: str) -> Card:
    gate = gate_of(card)
    match stage:
        case Stage.BACKLOG | Stage.PLANNED:
            return without_wake(back_in_line(with_gate(card, planned=stage is Stage.PLANNED)))
        case Stage.IN_PROGRESS:
            if card.assignee is None:
                raise IllegalMove(f"{card.id} cannot be in progress without an assignee. Assign it first.")
            card = replace(moving.handed_to_key(card), status=CardStatus.DOING)
            return with_gate(card, stage=stage, planned=True)
        case Stage.IN_REVIEW:
            if gate.artifact is None:
                raise IllegalMove(f"{card.id} has never been submitted, so there is nothing to review.")
            # Whoever did not pass this revision is asked again.
            passes = tuple(review for review in gate.reviews if review.verdict is Verdict.PASS)
            card = with_gate(replace(card, status=CardStatus.DOING), reviews=passes, planned=True)
            return in_review(uow, handed_in(uow, card))
        case Stage.BLOCKED:
            because = f"{uow.caller.name} blocked it. Only a person can restart it."
            return with_gate(replace(card, status=CardStatus.BLOCKED, parked_because=because), blocked_reason=reason)
        case Stage.DONE:
            return replace(checks.with_note(card, card.note or reason), status=CardStatus.DONE)
