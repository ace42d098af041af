"""A card's record of the runs on it: those that have started, and those that have yet to stop."""

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.cards.changes import save_card, with_run
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import Session
from wakeboard.models.sessions.stopping import note_stopped
from wakeboard.models.unit_of_work import UnitOfWork


def note_started(uow: UnitOfWork, started: follow_ups.SessionStarted) -> None:
    """This needs no event of its own, since the session's start has one."""
    for card_id in started.session.held_cards:
        uow.put(with_run(uow, uow.require(CARD(card_id)), started.session.id))


def note_stopping(uow: UnitOfWork, ended: follow_ups.SessionEnded) -> None:
    """A session that has ended keeps its lease for as long as its run may still be at work."""
    session = ended.session
    if not session.lease_until and session.card_id and session.id in uow.require(CARD(session.card_id)).stopping:
        note_stopped(uow, session)  # It had handed its card on, and its successor has waited for this.
    for card_id in session.card_ids if session.lease_until else ():
        card = uow.require(CARD(card_id))
        _save(uow, card, {**card.stopping, session.id: session.reviewer}, session, "stopping")


def forget_stopped(uow: UnitOfWork, stopped: follow_ups.RunStopped) -> None:
    session = stopped.session
    for card_id in session.card_ids:
        card = uow.require(CARD(card_id))
        others = {other: reviewer for other, reviewer in card.stopping.items() if other != session.id}
        _save(uow, card, others, session, "stopped")


def _save(uow: UnitOfWork, card: Card, stopping: dict[str, str | None], session: Session, reason: str) -> None:
    save_card(uow, card, replace(card, stopping=stopping), reason=reason, by=SYSTEM, session_id=session.id)
