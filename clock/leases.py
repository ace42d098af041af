"""Expires leases.

A running session whose lease lapses fails, which frees its cards. For a session that has already ended, the lapse means
that its run counts as stopped.
"""

import asyncio
from datetime import datetime, timedelta

from wakeboard.clock.failures import log_failure
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.organizations.uptime import Outage
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.sessions.ending import end
from wakeboard.models.sessions.stopping import note_stopped
from wakeboard.models.storage.querysets import compiled_once
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

_lapsing = compiled_once(
    Session, lambda by: Session.model.filter(lease_until__lte=by).order_by("lease_until").limit(1_000)
)


def lapses_at(session: Session, lease: timedelta, outage: Outage) -> datetime | None:
    """When the session's lease lapses.

    Time when every server was down is added to it, up to one whole lease after that outage.
    """
    if session.lease_until is None:
        return None
    return max(session.lease_until, min(session.lease_until + outage.length, outage.ended_at + lease))


def expire_lease(uow: UnitOfWork, session_id: str, outage: Outage) -> None:
    session = uow.require(SESSION(session_id))
    moment = lapses_at(session, uow.tuning.lease, outage)
    if moment is None or moment > uow.now:
        return
    if session.live:
        end(uow, session, SessionStatus.FAILED, "lease_expired", run_is_over=True)
    else:
        note_stopped(uow, session)


async def expire_leases(store: Store, outage: Outage, now: datetime, horizon: datetime) -> datetime | None:
    """Returns when the next one lapses, if that is before the horizon.

    `now` is no later than the check-in that gave `outage`: any time since then may be an outage not yet noted.
    """

    def expire(session: Session) -> asyncio.Future[None]:
        expects = [SESSION(session.id)]
        return store.write(SYSTEM, session.lock_id, lambda uow: expire_lease(uow, session.id, outage), expects=expects)

    sessions = await _lapsing(store.read.select, horizon)
    moments = [lapses_at(session, store.tuning.lease, outage) or now for session in sessions]
    for session, moment in zip(sessions, moments, strict=True):
        if moment <= now:
            # Not awaited: a board that another server has locked must not hold up the pass.
            expire(session).add_done_callback(log_failure)
    return min((moment for moment in moments if moment > now), default=None)
