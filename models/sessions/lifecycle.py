"""Creating and closing a session, and recording both as events. What its end does to cards is in ending.py."""

from typing import Any

from msgspec.structs import replace

from wakeboard.models.events.recording import record
from wakeboard.models.feed import topics
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.event import EventKind, FieldChange
from wakeboard.models.records.session import Session, SessionCause, SessionStatus
from wakeboard.models.unit_of_work import UnitOfWork

PARENT_FAILED = "parent_failed"


def queue_session(uow: UnitOfWork, agent: Agent, cause: SessionCause, message: str, **fields: Any) -> Session:
    """A top-level session on the agent's seat, unless `fields` say otherwise. The caller records the event."""
    session_id = new_id("ses")
    session = Session(
        id=session_id,
        organization_id=agent.organization_id,
        agent_id=agent.id,
        agent=agent.name,
        cause=cause,
        message=message,
        board_id=agent.seat_id,
        root_id=session_id,
        root_agent_id=agent.id,
        created_at=uow.now,
    )
    uow.signal(topics.queue_of(agent.organization_id), session_id)
    return uow.put(replace(session, **fields))


def close_session(
    uow: UnitOfWork,
    before: Session,
    status: SessionStatus,
    stop_reason: str,
    *,
    result: str | None = None,
    by: Caller | None = None,
) -> Session:
    # A gateway that reports a parent's failure has not chosen to stop its children.
    was_stopped = status is SessionStatus.CANCELLED and stop_reason != PARENT_FAILED and uow.caller.id != SYSTEM.id
    session = replace(before, status=status, stop_reason=stop_reason, result=result, ended_at=uow.now)
    session = uow.put(replace(session, stopped_by=uow.caller.name) if was_stopped else session)
    tell_board(uow, session, status.lower(), by, FieldChange("sessionStatus", before.status, status))
    uow.signal(topics.end_of(session.id))
    return session


def tell_board(uow: UnitOfWork, session: Session, reason: str, by: Caller | None, *changes: FieldChange) -> None:
    if session.board_id is None:
        return
    card = uow.require(CARD(session.card_id)) if session.card_id else None
    record(
        uow,
        session.board_id,
        EventKind.SESSION_CHANGED,
        reason=reason,
        by=by,
        card=card if card and card.board_id == session.board_id else None,
        session_id=session.id,
        changes=changes,
    )
