"""The agents that need a person: those that cannot work, have spent their budget, or that no worker runs."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from wakeboard.models.agents.budgets import over_budget, period_of, spent_by
from wakeboard.models.named_queries.agents import AGENT, EVERY_AGENT
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.needs_you import lookups
from wakeboard.models.needs_you.items import Need, NeedAction, NeedKind, need_id
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.card import Card, ParkReason
from wakeboard.models.records.recovery import REPEATED_FAILURES
from wakeboard.models.records.session import Session, SessionCause, SessionStatus
from wakeboard.models.sessions.stopping import still_stopping
from wakeboard.models.unit_of_work import UnitOfWork

# The cooldowns that waiting alone will not end, each with its cause and its cure.
_CURES = {
    "not_logged_in": "Its program is not logged in. Log in on its worker's machine",
    "program_not_found": "Its program was not found. Install it on its worker's machine, or correct its runner",
    "cannot_start": "Its program cannot be started. Its last run says why. Mend that",
    "board_unreachable": "Its runs cannot reach the board. Check the server's address from its worker's machine",
    "usage_not_reported": "Its program does not report the usage that its budget caps. Change or remove the budget",
    REPEATED_FAILURES: "Its runs have failed on one card after another. Its last run says why. Mend that",
}


def live_sessions(uow: UnitOfWork, organization_id: str) -> list[Session]:
    return uow.find(lookups.LIVE_SESSIONS(organization_id), lambda s: s.live and s.organization_id == organization_id)


def agent_needs(uow: UnitOfWork, organization_id: str) -> Iterator[Need]:
    team = uow.find(EVERY_AGENT(organization_id), lambda agent: agent.live and agent.organization_id == organization_id)
    sessions = sorted(live_sessions(uow, organization_id), key=lambda session: session.id)
    queued = [session for session in sessions if session.status is SessionStatus.QUEUED]
    uow.expect(spent_by(agent, uow.now) for agent in team if agent.budget)
    uow.expect_boards({agent.budget_board_id for agent in team})

    broken = {agent.id: need for agent in team if (need := _cannot_work(uow, agent))}
    yield from broken.values()
    spent = [agent for agent in team if over_budget(uow, agent)]
    uow.expect(lookups.A_READY_CARD_OF(agent.budget_board_id, agent.name) for agent in spent)
    yield from filter(None, (_spent_budget(uow, agent, queued) for agent in spent))

    excused = {agent.id for agent in spent}
    startable = [each for each in queued if excused.isdisjoint((each.agent_id, each.root_agent_id))]
    running = [session for session in sessions if session.status is SessionStatus.RUNNING]
    yield from _not_taken(uow, organization_id, startable, running)


def _cannot_work(uow: UnitOfWork, agent: Agent) -> Need | None:
    cooldown = uow.board(agent.budget_board_id).cooldowns.get(agent.name)
    if cooldown is None or not cooldown.is_active or cooldown.reason not in _CURES:
        return None
    return Need(
        id=need_id(NeedKind.CANNOT_WORK, agent.id, cooldown.reason, cooldown.since.timestamp()),
        kind=NeedKind.CANNOT_WORK,
        title=agent.name,
        message=f"{_CURES[cooldown.reason]}, then resume {agent.name}.",
        actions=(NeedAction.RESUME_AGENT,),
        since=cooldown.since,
        board_id=agent.seat_id,
        agent=agent.name,
        session_id=cooldown.session_id,
    )


def _spent_budget(uow: UnitOfWork, agent: Agent, queued: Sequence[Session]) -> Need | None:
    """A spent budget needs nobody until it holds some work back."""

    def is_held_back(card: Card) -> bool:
        is_own = (card.organization_id, card.assignee) == (agent.organization_id, agent.name)
        return is_own and (card.ready or card.is_parked_only_for(ParkReason.OVER_BUDGET))

    cards = uow.find(lookups.A_READY_CARD_OF(agent.budget_board_id, agent.name), is_held_back)
    refusal = over_budget(uow, agent)
    if refusal is None or not (
        cards or any(agent.id in (session.agent_id, session.root_agent_id) for session in queued)
    ):
        return None
    parked = min((card.id for card in cards if card.parked), default=None)
    return Need(
        id=need_id(NeedKind.OVER_BUDGET, agent.id, period_of(agent).first_day(uow.now), agent.budget),
        kind=NeedKind.OVER_BUDGET,
        title=agent.name,
        message=f"{refusal.message} Its work waits meanwhile.",
        actions=(NeedAction.RAISE_BUDGET,),
        board_id=uow.require(CARD(parked)).board_id if parked else agent.seat_id,
        card_id=parked,
        agent=agent.name,
    )


def _not_taken(
    uow: UnitOfWork, organization_id: str, queued: Sequence[Session], running: Sequence[Session]
) -> Iterator[Need]:
    """A worker's slots are not known here. So while runs go on, a queued one counts only if it was passed over."""
    busy = {session.agent_id for session in running}
    late = [
        (session, since)
        for session in queued
        if session.agent_id not in busy
        and (since := _startable_since(uow, session))
        and since + uow.tuning.patience <= uow.now
        and not _is_digest_for_nobody(uow, session)
    ]
    if not late:
        return
    uow.expect([lookups.NEWEST_STARTED(organization_id), *(CARD(each.card_id) for each, _ in late if each.card_id)])
    started = uow.find(
        lookups.NEWEST_STARTED(organization_id),
        lambda session: session.started_at and not session.parent_id and session.organization_id == organization_id,
    )
    newest = max((session.created_at for session in started), default=None)
    # A run that waits for a delegate of its own is no sign that the worker is full.
    trees = {session.root_id for session in running}
    listed = set()
    for session, since in late:
        may_wait_for_slot = bool(trees - {session.root_id}) and not (newest and newest > since)
        if session.agent_id not in listed and not may_wait_for_slot and not still_stopping(uow, session):
            listed.add(session.agent_id)
            yield _no_worker(session, since)


def _is_digest_for_nobody(uow: UnitOfWork, session: Session) -> bool:
    """A person may lead a team under a board's owner that has no runner. Its digest then stays queued for ever."""
    if session.cause is not SessionCause.DIGEST:
        return False
    return not uow.find(
        lookups.A_RUN_OF(session.agent_id), lambda run: run.agent_id == session.agent_id and run.started_at
    )


def _startable_since(uow: UnitOfWork, session: Session) -> datetime | None:
    cooldown = uow.board(uow.require(AGENT(session.agent_id)).budget_board_id).cooldowns.get(session.agent)
    if cooldown is None:
        return session.created_at
    return None if cooldown.holds_back else max(session.created_at, cooldown.until)


def _no_worker(session: Session, since: datetime) -> Need:
    return Need(
        id=need_id(NeedKind.NO_WORKER, session.id),
        kind=NeedKind.NO_WORKER,
        title=session.agent,
        message=f"A run is queued, and no worker has taken it. Start one that has a runner for {session.agent}.",
        actions=(NeedAction.START_WORKER,),
        since=since,
        board_id=session.board_id,
        card_id=session.card_id,
        agent=session.agent,
        session_id=session.id,
    )
