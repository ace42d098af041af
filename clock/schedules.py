"""Fires the schedules whose time has come."""

import asyncio
from datetime import datetime
from typing import Any

from wakeboard.clock.failures import log_failure
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.schedules import SCHEDULE
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.records.session import SessionStatus
from wakeboard.models.schedules.firing import fire, skip
from wakeboard.models.schedules.rules import timed
from wakeboard.models.storage.query import Query
from wakeboard.models.storage.querysets import compiled_once
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


class _Coming(Row, frozen=True):
    id: str
    organization_id: str
    agent_id: str
    card_id: str | None
    next_fire_at: datetime


_soonest = compiled_once(
    _Coming,
    lambda by: (
        Schedule.model.filter(next_fire_at__lte=by)
        .order_by("next_fire_at")
        .limit(10_000)
        .values(*_Coming.__struct_fields__)
    ),
)


def fire_if_due(uow: UnitOfWork, schedule_id: str) -> None:
    """The fire and the move to the next one are one write, so a second server finds nothing due."""
    schedule = uow.require(SCHEDULE(schedule_id))
    if schedule.next_fire_at is None or schedule.next_fire_at > uow.now:
        return
    schedule = timed(uow, schedule)
    # A schedule with no card has nothing that marks it busy, so its runs would pile up while no gateway takes them.
    last = schedule.last_session_id if schedule.card_id is None else None
    if last and uow.require(SESSION(last)).status is SessionStatus.QUEUED:
        skip(uow, schedule, f"Session {last} is still queued.")
    else:
        fire(uow, schedule)


async def fire_schedules(store: Store, horizon: datetime) -> datetime | None:
    """Returns when the next one is due, if that is before the horizon."""

    def start(due: _Coming) -> asyncio.Future[None]:
        expects: list[Query[Any]] = [SCHEDULE(due.id), AGENT(due.agent_id), CARD(due.card_id or "")]
        return store.write(SYSTEM, due.organization_id, lambda uow: fire_if_due(uow, due.id), expects=expects)

    now = store.now()
    for coming in await _soonest(store.read.select, horizon):
        if coming.next_fire_at > now:
            return coming.next_fire_at
        # Not awaited: a lock that another server holds must not hold up the pass.
        start(coming).add_done_callback(log_failure)
    return None
