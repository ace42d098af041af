"""A gateway's side of a session: start, heartbeat and end."""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from wakeboard.models import follow_ups, text
from wakeboard.models.access.tokens import SESSION_PREFIX, hash_token, new_token
from wakeboard.models.agents import cooldowns
from wakeboard.models.agents.budget_marks import mark_out_of_budget
from wakeboard.models.agents.budgets import Allowance, allowance, charge, over_budget, payers
from wakeboard.models.events.recording import record
from wakeboard.models.feed import topics
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.event import EventKind, FieldChange
from wakeboard.models.records.session import MOST_USAGE, Session, SessionCause, SessionStatus, Usage
from wakeboard.models.refusals import AlreadyStarted, InvalidInput, Refusal, SessionEnded
from wakeboard.models.sessions.ending import end
from wakeboard.models.sessions.lifecycle import tell_board
from wakeboard.models.sessions.stopping import note_stopped, still_stopping
from wakeboard.models.stages.spending import overspends_blocked_card
from wakeboard.models.unit_of_work import UnitOfWork

END_TURN = "end_turn"
_STOP_REASON = 500


class Started(NamedTuple):
    session: Session
    token: str
    lease_seconds: int
    remaining: Allowance


def session_ended(session: Session) -> SessionEnded:
    return SessionEnded(f"Session {session.id} has ended ({session.stop_reason}). Stop its run.")


def start(uow: UnitOfWork, before: Session, attempt: str) -> Started | Refusal:
    if not before.live:
        raise session_ended(before)
    is_repeat = before.status is SessionStatus.RUNNING
    if is_repeat and (before.started_by, before.attempt) != (uow.caller.key_id, attempt):
        raise AlreadyStarted(f"Session {before.id} is already running. Leave it to the gateway that started it.")
    uow.expect([AGENT(before.agent_id), *map(CARD, before.card_ids)])
    if not is_repeat and _has_lost_its_seat(uow, before):
        return session_ended(end(uow, before, SessionStatus.FAILED, "not_seated", by=SYSTEM))
    paying = payers(uow, before.agent_id, before.root_agent_id)
    if not is_repeat and (refusal := over_budget(uow, *paying)):
        for agent in paying:
            if over_budget(uow, agent):
                uow.hold([agent.budget_board_id])
                mark_out_of_budget(uow, agent.budget_board_id, agent)
        return _leave_queued(uow, before, refusal)
    if not is_repeat and (too_soon := still_stopping(uow, before)):
        return _leave_queued(uow, before, too_soon)
    own_agent = uow.require(AGENT(before.agent_id))
    if not is_repeat and (cooling_down := cooldowns.refusal_for(uow, own_agent)):
        return _leave_queued(uow, before, cooling_down)

    token = new_token(SESSION_PREFIX)
    session = uow.put(
        replace(
            before,
            status=SessionStatus.RUNNING,
            started_by=uow.caller.key_id,
            attempt=attempt,
            token_hash=hash_token(token),
            lease_until=uow.now + uow.tuning.lease,
            started_at=before.started_at or uow.now,
        )
    )
    if is_repeat:
        uow.signal(topics.end_of(session.id))  # Whoever follows the board with the old token is cut off.
    else:
        uow.follow_up(follow_ups.SessionStarted(session))
        cooldowns.note_started(uow, own_agent, session)
        tell_board(uow, session, "started", None, FieldChange("sessionStatus", before.status, session.status))
    return Started(session, token, max(int(uow.tuning.lease.total_seconds()), 1), allowance(uow, *paying))


def _leave_queued(uow: UnitOfWork, session: Session, refusal: Refusal) -> Refusal:
    uow.put(replace(session, attempt=new_id("try")))  # This makes it news to gateways, once it can start.
    return refusal


def _has_lost_its_seat(uow: UnitOfWork, session: Session) -> bool:
    """Whether it was queued for work on a board that its agent can no longer reach."""
    if session.board_id is None or session.cause in (SessionCause.MANUAL, SessionCause.DELEGATION):
        return False
    return uow.require(AGENT(session.agent_id)).seat_id != session.board_id


def heartbeat(uow: UnitOfWork, session: Session, totals: Usage) -> Session | Refusal:
    if session.status is SessionStatus.QUEUED:
        raise InvalidInput(f"Session {session.id} has not been started. Start it first.", "session_id")
    tokens_before = session.tokens
    session = report_usage(uow, session, totals)
    if session.live and session.tokens > tokens_before and overspends_blocked_card(uow, session):
        session = end(uow, session, SessionStatus.CANCELLED, "card_budget", by=SYSTEM)
    if session.live and over_budget(uow, *payers(uow, session.agent_id, session.root_agent_id)):
        session = end(uow, session, SessionStatus.FAILED, "over_budget", by=SYSTEM)
    if not session.live:
        return session_ended(session)
    return uow.put(replace(session, lease_until=uow.now + uow.tuning.lease))


def finish(
    uow: UnitOfWork,
    session: Session,
    stop_reason: str,
    result: str | None,
    totals: Usage,
    retry_at: datetime | None = None,
) -> Session | Refusal:
    """No value in the report is refused, so that the end of a run is always recorded."""
    session = report_usage(uow, session, totals)
    if not session.live:
        if session.lease_until:
            note_stopped(uow, session)
        return session_ended(session)
    status = SessionStatus.COMPLETED if stop_reason == END_TURN else SessionStatus.FAILED
    # It goes into a comment of ours that models read, where it must stay one line.
    stop_reason = " ".join(text.make_storable(stop_reason, _STOP_REASON).split()) or "unknown"
    result = result and text.make_storable(result, text.PROSE)
    return end(uow, session, status, stop_reason, result=result, run_is_over=True, retry_at=retry_at)


def report_usage(uow: UnitOfWork, before: Session, totals: Usage) -> Session:
    """Totals never go down, so a repeated or late report counts once."""
    tokens = min(totals.tokens + before.answer_tokens, MOST_USAGE)
    micro_usd = min(totals.micro_usd + before.answer_micro_usd, MOST_USAGE)
    more = Usage(max(tokens - before.tokens, 0), max(micro_usd - before.micro_usd, 0))
    if not (more.tokens or more.micro_usd):
        return before
    uow.follow_up(follow_ups.TokensSpent(before, more.tokens))
    charge(uow, before, more)
    session = uow.put(replace(before, tokens=before.tokens + more.tokens, micro_usd=before.micro_usd + more.micro_usd))
    tell_board(uow, session, "usage", None)
    if session.card_id and (card := uow.require(CARD(session.card_id))).board_id != session.board_id:
        # A delegate may be seated elsewhere. A card's usage must not change without an event on its own board.
        record(uow, card.board_id, EventKind.SESSION_CHANGED, reason="usage", card=card, session_id=session.id)
    cooldowns.note_usage(uow, session)
    return uow.require(SESSION(session.id))
