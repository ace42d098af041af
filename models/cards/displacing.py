"""Stopping a run when someone else's write takes its card away, so that it neither works on nor meets its successor.

The card's next run then waits until this one has stopped: see sessions/stopping.py.
"""

from typing import TypeVar, cast

from msgspec.structs import replace

from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.session import Session
from wakeboard.models.sessions.ending import cancel_with_descendants
from wakeboard.models.unit_of_work import UnitOfWork

T = TypeVar("T")
TODO, DOING, BLOCKED, DONE = CardStatus


def after_write(uow: UnitOfWork, before: Card, result: T) -> T:
    """Stop the runs that a rule has displaced from the card. Returns the rule's result, brought up to date."""
    if not before.runs:
        return result
    stop_displaced_runs(uow, before, spare_own=True)
    return cast(T, uow.require(CARD(before.id))) if isinstance(result, Card) else result


def stop_displaced_runs(uow: UnitOfWork, before: Card, *, spare_own: bool) -> Card:
    """Call this once the change is saved. With `spare_own`, a run goes on if the caller acts for it.

    Only the former assignee's runs are concerned. Any other agent's run has handed the card on itself.
    """
    card = uow.require(CARD(before.id))
    if not _is_taken_away(before, card):
        return card
    queries = [SESSION(each) for each, run in before.runs.items() if run.started and run.agent == before.assignee]
    uow.expect(queries)
    for query in queries:
        session = uow.require(query)
        if not (session.live and _works_on(session, before)):
            continue
        if not (spare_own and _caller_acts_for(uow, session)):
            cancel_with_descendants(uow, session, "card_changed")
        elif card.assignee != before.assignee and session.started_for == card.id:
            _hold_back_successor(uow, session, uow.require(CARD(card.id)))
    return uow.require(CARD(card.id))


def _hold_back_successor(uow: UnitOfWork, session: Session, card: Card) -> None:
    """A run that has handed on the card that it was started for may still be editing the card's files.

    This needs no event of its own, since the hand-over has one.
    """
    uow.put(replace(card, stopping={**card.stopping, session.id: None}))


def _is_taken_away(before: Card, card: Card) -> bool:
    if card.assignee != before.assignee:
        return True
    if before.status in (BLOCKED, DONE) or before.is_submitted:
        return False  # A run that is still here has put the card down already, and is only winding up.
    released = before.status is DOING and card.status is TODO
    unplanned = card.gate is not None and not card.gate.planned and card.stage is not before.stage
    return card.status in (BLOCKED, DONE) or released or unplanned or card.is_submitted


def _works_on(session: Session, card: Card) -> bool:
    """One that only assigned the card to itself, or has gone on to claim another, has other work."""
    return session.present_card_id == card.id or (card.status is DOING and card.session_id == session.id)


def _caller_acts_for(uow: UnitOfWork, session: Session) -> bool:
    """Whether the caller is the session itself, one of its delegates, or the gateway that started it."""
    caller = uow.caller
    if caller.session_id is None:
        return caller.is_key and caller.key_id == session.started_by
    if caller.root_id != session.root_id:
        return False
    ancestor = uow.require(SESSION(caller.session_id))
    while ancestor.depth > session.depth:
        ancestor = uow.require(SESSION(ancestor.parent_id))
    return ancestor.id == session.id
