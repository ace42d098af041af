"""A run outlives its session when the server ends that. Until the run has stopped, its successor does not start.

The session keeps its lease meanwhile, which nothing renews. The run has stopped once its gateway says so by ending the
session, or that lease lapses.
"""

from msgspec.structs import replace

from wakeboard.models.cards.changes import save_card
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import LIVE_SESSIONS_ON
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.refusals import StillStopping
from wakeboard.models.unit_of_work import UnitOfWork


def note_stopping(uow: UnitOfWork, session: Session) -> None:
    for card_id in session.card_ids:
        card = uow.require(CARD(card_id))
        _save(uow, card, {**card.stopping, session.id: session.reviewer}, session, "stopping")


def note_stopped(uow: UnitOfWork, session: Session) -> None:
    uow.expect(query for card_id in session.card_ids for query in (CARD(card_id), LIVE_SESSIONS_ON(card_id)))
    uow.put(replace(session, lease_until=None))
    for card_id in session.card_ids:
        card = uow.require(CARD(card_id))
        others = {other: reviewer for other, reviewer in card.stopping.items() if other != session.id}
        _save(uow, card, others, session, "stopped")
        for waiting in uow.find(LIVE_SESSIONS_ON(card_id), lambda each: each.status is SessionStatus.QUEUED):
            if waiting.card_id == card_id:
                uow.signal(topics.queue_of(session.organization_id), waiting.id)


def still_stopping(uow: UnitOfWork, session: Session) -> StillStopping | None:
    """Why a queued session cannot start yet. A child never waits, since it shares its card by design."""
    if session.card_id is None or session.parent_id:
        return None
    earlier = uow.require(CARD(session.card_id)).stopping_before(session.reviewer)
    if earlier is None:
        return None
    return StillStopping(
        f"The run of session {earlier} may still be at work on {session.card_id}. This session stays queued, and is"
        " announced again once that has stopped."
    )


def _save(uow: UnitOfWork, card: Card, stopping: dict[str, str | None], session: Session, reason: str) -> None:
    save_card(uow, card, replace(card, stopping=stopping), reason=reason, by=SYSTEM, session_id=session.id)
