"""IN_PROGRESS to IN_REVIEW: handing the work in."""

from msgspec.structs import replace

from wakeboard.models.cards import checks, hand_ins
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.gated_moves import illegal, require_in_time
from wakeboard.models.cards.unread_replies import refuse_if_unread
from wakeboard.models.records.card import Card
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.gate import Stage
from wakeboard.models.refusals import Refusal
from wakeboard.models.stages import clauses
from wakeboard.models.stages.refusals import WipLimit
from wakeboard.models.stages.state import gate_of, gating_of, policy_of, with_gate
from wakeboard.models.unit_of_work import UnitOfWork


def submit(uow: UnitOfWork, before: Card, artifact: str, paths: tuple[str, ...], confidence: float) -> Card | Refusal:
    """A key submits for the card's assignee."""
    caller = uow.caller
    if before.stage is not Stage.IN_PROGRESS:
        raise illegal(before, Stage.IN_REVIEW)
    if not (caller.is_key or (caller.agent == before.assignee and before.session_id in (None, caller.session_id))):
        raise checks.already_claimed(before)
    require_in_time(uow, before)
    if unread := refuse_if_unread(uow, before):
        return unread
    hand_ins.require_committed(before)
    if before.change and not before.change.running:  # Otherwise its real paths are judged once they are reported.
        paths = before.change.paths
    card = with_gate(
        handed_in(uow, before),
        revision=gate_of(before).revision + 1,
        artifact=artifact,
        paths=paths,
        confidence=confidence,
        reviews=(),
        tests_passed=None,
        eval_score=None,
        approved_by=None,
    )
    if caller.root_id and caller.root_id not in (trees := gate_of(card).trees):
        card = with_gate(card, trees=(*trees, caller.root_id))  # A key, or an earlier session, made the claim.
    gating = gating_of(uow, card.board_id)
    clauses.require(clauses.to_review(gate_of(card), gating.policy))
    if gating.has_room_in_review:
        return save_card(uow, before, in_review(uow, card), kind=EventKind.GATE_ATTEMPTED, reason="submitted")
    save_card(uow, before, card, reason="submitted")
    cap = gating.policy.wip_in_review
    message = f"IN_REVIEW is full, at {cap}. Your work is kept, and enters by itself when there is room. You are done."
    return WipLimit(message, Stage.IN_REVIEW, cap)


def handed_in(uow: UnitOfWork, card: Card) -> Card:
    """No session is responsible for the card any more, so its worker's exit does not park it."""
    card = replace(card, session_id=None, woken_session_id=None, claim_deferred=False, recovery=None, retry_at=None)
    return with_gate(card, submitted_at=uow.now, reported=False)


def in_review(uow: UnitOfWork, card: Card) -> Card:
    """The sweep that follows finds out who is independent, and wakes them."""
    policy = policy_of(uow, card)
    return with_gate(card, stage=Stage.IN_REVIEW, awaiting=clauses.to_finish(card, policy, policy.reviewers))
