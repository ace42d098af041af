"""A run outlives its session when the server ends that. Until the run has stopped, its successor does not start.

The session keeps its lease meanwhile, which nothing renews. The run has stopped once its gateway says so by ending the
session, or that lease lapses.
"""

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import LIVE_SESSIONS_ON, live_by_card
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.refusals import StillStopping
from wakeboard.models.unit_of_work import UnitOfWork


def note_stopped(uow: UnitOfWork, session: Session) -> None:
    uow.expect(query for card_id in session.card_ids for query in (CARD(card_id), LIVE_SESSIONS_ON(card_id)))
    uow.put(replace(session, lease_until=None))
    uow.follow_up(follow_ups.RunStopped(session))
    for card_id in session.card_ids:
        for waiting in uow.find_by(LIVE_SESSIONS_ON(card_id), live_by_card):
            if waiting.status is SessionStatus.QUEUED:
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
