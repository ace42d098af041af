"""Keeps a card that has a branch from being done before its work is committed, and landed if it has a queue.

`save_card` passes every change to such a card through `follow`, so this holds whoever moves it and by whichever write.
A move to done becomes a hand-in: the card stays in doing, with no session. Any other move withdraws the hand-in.
"""

from typing import Any

from msgspec.structs import replace

from wakeboard.models.events.recording import differences
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.card import Card, CardStatus, Outcome, ParkReason
from wakeboard.models.records.change import TRACKED_FIELDS, Change, ChangeState
from wakeboard.models.records.event import FieldChange
from wakeboard.models.records.gate import Clause, Stage
from wakeboard.models.refusals import AlreadyWorking, BeingLanded, UncommittedWork
from wakeboard.models.stages.state import with_gate
from wakeboard.models.unit_of_work import UnitOfWork

TODO, DOING, BLOCKED, DONE = CardStatus


def change_of(card: Card) -> Change:
    assert card.change is not None, card.id
    return card.change


def with_change(card: Card, **fields: Any) -> Card:
    return replace(card, change=replace(change_of(card), **fields))


def withdrawn(card: Card) -> Card:
    """No longer handed in. Its status is the caller's to settle."""
    return with_change(card, state=ChangeState.OPEN, handed_in_at=None, reserved_as=())


def follow(uow: UnitOfWork, before: Card, card: Card, actor: Caller) -> Card:
    """The card as it is to be stored, given the one that a rule has made."""
    finishing = card.status is DONE and before.status is not DONE and card.outcome is not Outcome.CANCELLED
    if card.handed_in and finishing:
        card = replace(card, status=DOING)
    elif card.handed_in and (card.status is not DOING or card.stage not in (None, Stage.IN_REVIEW)):
        card = _kept_for_landing(before, card, actor) if change_of(card).reserved else withdrawn(card)
    elif finishing and not before.handed_in:
        card = _hand_in(uow, card, actor)
    if card.handed_in and change_of(card).state is ChangeState.OPEN and not change_of(card).running:
        card = _after_commit(card)
    is_put_down = card.status is DONE or (card.status is DOING and card.is_submitted)
    return with_change(card, sent_back=None) if is_put_down and change_of(card).sent_back else card


def finished(card: Card) -> Card:
    """The end of a hand-in. An edit can have emptied the note meanwhile."""
    return replace(withdrawn(card), status=DONE, note=card.note or f"Its work is on {change_of(card).branch}.")


def require_committed(card: Card) -> None:
    if card.change and card.change.problem and not card.change.running:
        raise UncommittedWork(
            f"{card.id} has work that is not on its branch. {card.change.problem}"
            " Put it back in todo, so that its next run commits that, or cancel it."
        )


def require_no_other_branch(uow: UnitOfWork, card: Card) -> None:
    """What a run does in one card's worktree goes to that card's branch, so it cannot be the work of another."""
    if uow.caller.session_id is None:
        return
    session = uow.require(SESSION(uow.caller.session_id))
    if session.card_id in (None, card.id):
        return
    own = uow.require(CARD(session.card_id))
    if own.change and own.change.running and own.change.session_id == session.id:
        raise AlreadyWorking(
            f"This run works on the branch of {own.id}, so it cannot do another card. Assign that card instead:"
            " its agent is started on a branch of its own, and if that is you, once you have ended your turn.",
            own.id,
        )


def field_changes(before: Card, card: Card) -> tuple[FieldChange, ...]:
    changes = differences(before.change, card.change, TRACKED_FIELDS)
    return tuple(replace(each, field=f"change.{each.field}") for each in changes)


def _hand_in(uow: UnitOfWork, card: Card, actor: Caller) -> Card:
    change = change_of(card)
    if change.problem and not change.running and actor is SYSTEM:
        because = f"It cannot be done, since some of its work is not on its branch. {change.problem}"
        return replace(card, status=BLOCKED, parked_because=because, park_reason=ParkReason.UNCOMMITTED)
    require_committed(card)
    if not (change.running or change.has_work_to_land):
        return card
    card = replace(card, status=DOING, parked_because=None, session_id=None, woken_session_id=None)
    if gate := card.gate:  # It may have been forced to DONE from any stage.
        submission = {"artifact": gate.artifact or card.note, "submitted_at": gate.submitted_at or uow.now}
        card = with_gate(card, stage=Stage.IN_REVIEW, planned=True, awaiting=(Clause.LANDING,), **submission)
    return with_change(card, state=ChangeState.OPEN, handed_in_at=uow.now, handed_in_by=actor.agent_id)


def _after_commit(card: Card) -> Card:
    change = change_of(card)
    if not change.has_work_to_land:
        return finished(card)
    must_ask = change.needs_approval and change.approved_by is None
    return with_change(card, state=ChangeState.APPROVAL if must_ask else ChangeState.QUEUED)


def _kept_for_landing(before: Card, card: Card, actor: Caller) -> Card:
    """Its commit may be on the branch already. The clock cannot be refused, so its move is left out instead."""
    if actor is not SYSTEM:
        raise BeingLanded(f"{card.id} has passed its check and is landing. Wait until it is done, then reopen it.")
    return replace(card, status=DOING, outcome=None, parked_because=None, park_reason=None, gate=before.gate)
