"""Holding an agent back after a run has shown that it cannot work now, and letting one run try before the others.

A cooldown is kept on the row of the agent's board, by the agent's name. Wakes and starts have that row locked and
loaded anyway, so an agent that is well pays nothing for this.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.events.recording import record
from wakeboard.models.feed import topics
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.recovery import (
    MODEL_ERROR,
    OVER_BUDGET,
    PATIENCE,
    REPEATED_FAILURES,
    WORKER_STOPPED,
    Cooldown,
    CooldownPhase,
    Failure,
    failure_of,
)
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.refusals import CoolingDown
from wakeboard.models.unit_of_work import UnitOfWork

T = TypeVar("T")
WAITING, READY, PROBING, PASSED = CooldownPhase

FAILED_CARDS_IN_A_ROW = 5
# A failure this long after the last wait is a new trouble, and starts with the shortest back-off.
_FORGOTTEN_AFTER = timedelta(days=1)
# These say nothing about whether the agent can work.
_BLAMELESS = (WORKER_STOPPED, OVER_BUDGET, "not_seated")


def refusal_for(uow: UnitOfWork, agent: Agent) -> CoolingDown | None:
    cooldown = _board_of(uow, agent).cooldowns.get(agent.name)
    if cooldown is None or not cooldown.holds_back:
        return None
    return CoolingDown(cooldown.explained(agent.name), cooldown.starts_again_at)


def note_started(uow: UnitOfWork, agent: Agent, session: Session) -> None:
    board = _board_of(uow, agent)
    if (cooldown := board.cooldowns.get(agent.name)) and cooldown.phase is READY:
        _set(uow, board.id, agent.name, replace(cooldown, phase=PROBING, probe_id=session.id))


def note_usage(uow: UnitOfWork, session: Session) -> None:
    """Usage shows that the model answers, so the agent's other sessions may follow the probe."""
    cooldown = uow.board(session.lock_id).cooldowns.get(session.agent)
    if cooldown and cooldown.probe_id == session.id:
        _set(uow, session.lock_id, session.agent, replace(cooldown, phase=PASSED, probe_id=None))


def note_ended(
    uow: UnitOfWork, agent: Agent, session: Session, retry_at: datetime | None, *, delivered: bool
) -> Cooldown | None:
    """Returns the cooldown if the run failed for a reason that its work should wait out.

    `delivered` says that the run had dealt with its card, however it ended afterwards.
    """
    if not agent.live:
        return None
    board = _board_of(uow, agent)
    cooldown = board.cooldowns.get(agent.name)
    was_probe = cooldown is not None and cooldown.probe_id == session.id
    reason = session.stop_reason or ""
    failed = session.status is SessionStatus.FAILED and reason not in _BLAMELESS

    if failed and (reason == MODEL_ERROR or failure_of(reason) in (Failure.TOLD_TO_WAIT, Failure.CANNOT_WORK)):
        return _wait(uow, agent, session, reason, retry_at)
    if delivered or session.status is SessionStatus.COMPLETED:
        _set_failed_cards(uow, board.id, agent.name, None)
        # A run from before the cooldown says nothing about whether a new one would work.
        if cooldown and (was_probe or not cooldown.is_active):
            _set(uow, board.id, agent.name, None)
    elif failed:
        if _count_failure(uow, agent, session) >= FAILED_CARDS_IN_A_ROW:
            _wait(uow, agent, session, REPEATED_FAILURES, None)
        elif was_probe:
            _wait(uow, agent, session, reason, None)
    elif cooldown and was_probe:
        _set(uow, board.id, agent.name, replace(cooldown, phase=READY, probe_id=None))
    return None


def end_lapsed_waits(uow: UnitOfWork, board_id: str) -> dict[str, Cooldown]:
    """For the sweep. Returns the cooldowns whose wait has just ended, by agent."""
    lapsed = {}
    for name, cooldown in uow.board(board_id).cooldowns.items():
        if cooldown.phase is WAITING and cooldown.until > uow.now:
            sweep_by(uow, board_id, cooldown.until)
        elif cooldown.phase is WAITING:
            lapsed[name] = replace(cooldown, phase=READY)
            _set(uow, board_id, name, lapsed[name])
    return lapsed


def resume(uow: UnitOfWork, agent: Agent) -> Agent:
    """End the cooldown and forget the failures that led to it."""
    board = _board_of(uow, agent)
    _set_failed_cards(uow, board.id, agent.name, None)
    _set(uow, board.id, agent.name, None, by=uow.caller)
    return agent


def follow_agents(uow: UnitOfWork, changes: Sequence[tuple[Agent, Agent]]) -> None:
    """Keep each cooldown with its agent, given as it was before and after a change of seat, or its deletion."""
    moves = [(old, new) for old, new in changes if _place_of(old) != _place_of(new)]
    uow.hold(old.budget_board_id for old, _ in moves)
    uow.expect_boards(old.budget_board_id for old, _ in moves)
    for old, new in moves:
        cooldown = uow.board(old.budget_board_id).cooldowns.get(old.name)
        resume(uow, old)
        if cooldown and cooldown.is_active and new.live:
            phase = READY if cooldown.phase is PROBING else cooldown.phase
            _set(uow, _board_of(uow, new).id, new.name, replace(cooldown, phase=phase, probe_id=None))


def _place_of(agent: Agent) -> tuple[str, bool]:
    return agent.budget_board_id, agent.live


def _board_of(uow: UnitOfWork, agent: Agent) -> Board:
    board_id = agent.budget_board_id
    uow.hold([board_id])
    return uow.board(board_id)


def _wait(uow: UnitOfWork, agent: Agent, session: Session, reason: str, retry_at: datetime | None) -> Cooldown:
    board = _board_of(uow, agent)
    last = board.cooldowns.get(agent.name)
    if last is None or last.until + _FORGOTTEN_AFTER < uow.now:
        since, waits, until = uow.now, 1, uow.now + uow.tuning.backoff(1)
    elif last.phase is WAITING:
        # Runs that were under way together meet the same trouble, which counts once.
        since, waits, until = last.since, last.waits, last.until
    else:
        since, waits, until = last.since, last.waits + 1, uow.now + uow.tuning.backoff(last.waits + 1)
    if retry_at:
        retry_at = retry_at if retry_at.tzinfo else retry_at.replace(tzinfo=UTC)
        until = max(until, min(retry_at, uow.now + PATIENCE)).astimezone(UTC)
    cooldown = Cooldown(until=until, reason=reason, session_id=session.id, since=since, waits=waits)
    _set(uow, board.id, agent.name, cooldown)
    return cooldown


def _count_failure(uow: UnitOfWork, agent: Agent, session: Session) -> int:
    """Returns on how many cards the agent has now failed in a row, or 0 if this run was not a card's own."""
    if session.card_id is None or session.parent_id:
        return 0
    board = _board_of(uow, agent)
    others = [card_id for card_id in board.failed_cards.get(agent.name, ()) if card_id != session.card_id]
    card_ids = (*others, session.card_id)[-FAILED_CARDS_IN_A_ROW:]
    _set_failed_cards(uow, board.id, agent.name, card_ids)
    return len(card_ids)


def _set_failed_cards(uow: UnitOfWork, board_id: str, name: str, card_ids: tuple[str, ...] | None) -> None:
    board = uow.board(board_id)
    if board.failed_cards.get(name) != card_ids:
        uow.put(replace(board, failed_cards=_with(board.failed_cards, name, card_ids)))


def _set(uow: UnitOfWork, board_id: str, name: str, cooldown: Cooldown | None, by: Caller = SYSTEM) -> None:
    board = uow.board(board_id)
    before = board.cooldowns.get(name)
    if before == cooldown:
        return
    uow.put(replace(board, cooldowns=_with(board.cooldowns, name, cooldown)))
    was_active, is_active = bool(before and before.is_active), bool(cooldown and cooldown.is_active)
    if not (was_active or is_active):
        return
    reason = f"cooldown_{cooldown.phase.lower()}" if cooldown and is_active else "cooldown_ended"
    record(uow, board_id, EventKind.BOARD_CHANGED, reason=reason, by=by, affects=(name,))
    if cooldown and cooldown.phase is WAITING:
        sweep_by(uow, board_id, cooldown.until)
    elif not (cooldown and cooldown.holds_back):
        sweep_by(uow, board_id, uow.now)
        uow.signal(topics.queue_of(board.organization_id))
    if was_active != is_active:
        uow.follow_up(follow_ups.CooldownChanged(board_id, name))


def _with(values: dict[str, T], name: str, value: T | None) -> dict[str, T]:
    others = {other: each for other, each in values.items() if other != name}
    return others if value is None else others | {name: value}
