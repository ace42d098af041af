"""Ending sessions, with all that follows for their cards, their board's digest and their descendants."""

from datetime import datetime

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.agents import cooldowns
from wakeboard.models.boards.digests import note_digest_ended
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import LIVE_SESSIONS_ON, PAID_BY, SESSION, TREE, by_root, live_by_card
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.recovery import CooldownPhase, waits_out
from wakeboard.models.records.session import Session, SessionCause, SessionStatus
from wakeboard.models.refusals import CoolingDown
from wakeboard.models.sessions.labels import join_labels
from wakeboard.models.sessions.lifecycle import PARENT_FAILED, close_session
from wakeboard.models.storage.query import NamedQuery, Query
from wakeboard.models.unit_of_work import UnitOfWork

_QUEUED_CHILDREN = NamedQuery(
    Session,
    """SELECT * FROM sessions WHERE organization_id = wanted.organization AND status = 'QUEUED'
       AND agent_id = wanted.agent AND parent_id IS NOT NULL""",
    organization="text",
    agent="text",
)


def end(
    uow: UnitOfWork,
    session: Session,
    status: SessionStatus,
    stop_reason: str,
    *,
    result: str | None = None,
    by: Caller | None = None,
    run_is_over: bool = False,
    retry_at: datetime | None = None,
) -> Session:
    """Unless `run_is_over`, a started run is assumed to continue until its gateway learns that it has ended."""
    _expect_cards_and_agents(uow, [session])
    if run_is_over or not session.card_ids:
        session = replace(session, lease_until=None)
    session = close_session(uow, session, status, stop_reason, result=result, by=by)
    agent = uow.require(AGENT(session.agent_id))
    cooldown = cooldowns.note_ended(uow, agent, session, retry_at, delivered=_has_delivered(uow, session))
    uow.follow_up(follow_ups.SessionEnded(session, cooldown))
    if session.parent_id and session.labels and status is not SessionStatus.CANCELLED:
        join_labels(uow, session.parent_id, session.labels)
    if session.cause is SessionCause.DIGEST:
        note_digest_ended(uow, session, waits_out_cooldown=waits_out(cooldown, uow.now))
    if status is SessionStatus.FAILED and session.has_children:
        # Nobody is left to read their results, and a new run on the card would pay for the same work again.
        cancel_with_descendants(uow, session, stop_reason)
    if status is SessionStatus.FAILED and agent.live:
        _give_back_queued_children(uow, agent)
    return session


def _give_back_queued_children(uow: UnitOfWork, agent: Agent) -> None:
    """Once the agent cools down, their parents would wait for hours, each holding its card and its slot."""
    cooldown = uow.board(agent.budget_board_id).cooldowns.get(agent.name)
    if cooldown is None or cooldown.phase is not CooldownPhase.WAITING:
        return
    children = uow.find(
        _QUEUED_CHILDREN(agent.organization_id, agent.id),
        lambda each: each.agent_id == agent.id and each.status is SessionStatus.QUEUED and each.parent_id,
    )
    uow.hold(child.lock_id for child in children)
    uow.expect(SESSION(child.parent_id) for child in children if child.parent_id)
    for child in children:
        if child.parent_id and uow.require(SESSION(child.parent_id)).live:  # Otherwise it holds nobody up.
            end(uow, child, SessionStatus.CANCELLED, CoolingDown.code, result=cooldown.explained(agent.name), by=SYSTEM)


def _has_delivered(uow: UnitOfWork, session: Session) -> bool:
    """Whether a run that ended by itself had first finished, submitted or judged its card."""
    if session.card_id is None or session.parent_id or session.status is not SessionStatus.FAILED:
        return False
    card = uow.require(CARD(session.card_id))
    if card.gate and session.reviewer:
        return card.gate.verdict_of(session.reviewer) is not None
    return card.status is CardStatus.DONE or card.is_submitted


def cancel_with_descendants(uow: UnitOfWork, top: Session, stop_reason: str) -> Session:
    doomed = {top.id: top}
    if top.has_children:
        tree = uow.find_by(TREE(top.root_id), by_root)
        for session in sorted(tree, key=lambda session: session.depth):
            if session.parent_id in doomed:
                doomed[session.id] = session
    live = [session for session in doomed.values() if session.live]
    uow.hold(session.lock_id for session in live)
    _expect_cards_and_agents(uow, live)
    inherited = PARENT_FAILED if top.status is SessionStatus.FAILED else "parent_cancelled"
    for session in live:
        # Read again, since ending one can have ended another.
        if (current := uow.require(SESSION(session.id))).live:
            end(uow, current, SessionStatus.CANCELLED, stop_reason if session is top else inherited)
    return uow.require(SESSION(top.id))


def sessions_on(card: Card) -> list[Query[Session]]:
    return [LIVE_SESSIONS_ON(card.id), *map(SESSION, card.runs)]


def cancel_work_on(uow: UnitOfWork, card: Card, stop_reason: str) -> None:
    """Stop the sessions that exist for this card, but for the caller's. Delegates can have outlived their parent.

    One that merely assigned the card to itself, or has gone on to claim another, has other work.
    """
    uow.expect(sessions_on(card))
    working = [each for each in uow.find_by(LIVE_SESSIONS_ON(card.id), live_by_card) if each.present_card_id == card.id]
    working += [uow.require(SESSION(card.session_id))] if card.session_id else []
    for session in sorted(working, key=lambda each: each.depth):
        if session.live and session.id != uow.caller.session_id:
            cancel_with_descendants(uow, uow.require(SESSION(session.id)), stop_reason)


def cancel_sessions_of(uow: UnitOfWork, deleted: follow_ups.AgentDeleted) -> None:
    """Cancel a deleted agent's sessions, and the rest of the trees that it started, which draw on its budget."""
    agent = deleted.agent
    sessions = uow.find(
        PAID_BY(agent.organization_id, agent.id),
        lambda session: session.live and agent.id in (session.agent_id, session.root_agent_id),
    )
    uow.expect(TREE(session.root_id) for session in sessions if session.has_children)
    _expect_cards_and_agents(uow, sessions)
    for session in sorted(sessions, key=lambda session: session.depth):
        cancel_with_descendants(uow, uow.require(SESSION(session.id)), "agent_deleted")


def _expect_cards_and_agents(uow: UnitOfWork, sessions: list[Session]) -> None:
    cards = [CARD(card_id) for session in sessions for card_id in session.card_ids]
    uow.expect([*cards, *(AGENT(session.agent_id) for session in sessions)])
