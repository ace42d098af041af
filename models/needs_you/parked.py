"""What a parked card needs. An action is offered only if nothing that is known would park the card again at once."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from wakeboard.models.agents.budgets import over_budget
from wakeboard.models.agents.members import find_member, named
from wakeboard.models.needs_you.items import Need, NeedAction, NeedKind, card_need
from wakeboard.models.needs_you.lookups import LAST_RUN_ON
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.card import Card, ParkReason
from wakeboard.models.records.gate import Stop
from wakeboard.models.records.session import Session
from wakeboard.models.stages import clauses, independence
from wakeboard.models.stages.state import gate_of, policy_of
from wakeboard.models.storage.changes import Key
from wakeboard.models.storage.query import Query
from wakeboard.models.unit_of_work import UnitOfWork

_NOT_BY_A_RUN = (ParkReason.NOT_SEATED, ParkReason.BLOCKER_CANCELLED, ParkReason.OVER_BUDGET)


def queries_for(uow: UnitOfWork, card: Card) -> Iterator[Query[Any]]:
    yield LAST_RUN_ON(card.id)
    if card.assignee:
        yield named(card.organization_id, card.assignee)
    if card.park_reason is ParkReason.NO_REVIEW:
        yield from independence.queries_for(uow, card)


def need_of(uow: UnitOfWork, card: Card) -> Need | None:
    agent = find_member(uow, card.organization_id, card.assignee) if card.assignee else None
    if card.question:
        asked = card.question
        return card_need(
            card, NeedKind.QUESTION, asked.text, NeedAction.REPLY, NeedAction.CANCEL, session_id=asked.session_id
        )
    if agent and card.is_parked_only_for(ParkReason.OVER_BUDGET) and over_budget(uow, agent):
        return None  # The agent's own item stands for all its cards.

    message = card.parked_because or ""
    if card.park_reason is ParkReason.BY_HAND and card.note:
        message += f" Its note says: {card.note}"
    kind = NeedKind.WAKE_LIMIT if card.at_wake_limit else NeedKind.PARKED
    need = card_need(card, kind, message, session_id=_run_that_caused(uow, card))
    need = _for_review(uow, card, need) or _for_restart(uow, card, agent, need)
    return replace(need, actions=(*need.actions, NeedAction.CANCEL))


def _for_restart(uow: UnitOfWork, card: Card, agent: Agent | None, need: Need) -> Need:
    if card.gate and not card.gate.planned:
        return replace(need, actions=(NeedAction.REPLAN,))
    if card.gate and clauses.to_plan(card.gate, policy_of(uow, card)):
        return _with_obstacle(
            need, "Its scope is outside the board's ceiling, so it needs a new plan.", NeedAction.REPLAN
        )
    if agent is None:
        return replace(need, actions=(NeedAction.ASSIGN,))
    if agent.seat_id != card.board_id:
        return _with_obstacle(need, f"Give it to an agent of this board, which {agent.name} is not.", NeedAction.ASSIGN)
    if refusal := over_budget(uow, agent):
        return _with_obstacle(need, refusal.message, NeedAction.RAISE_BUDGET, NeedAction.ASSIGN)
    if card.schedule_id:  # Returning a standing card to todo starts nothing before its next fire.
        return replace(need, actions=(NeedAction.REPLY,))
    return replace(need, actions=(NeedAction.RETRY, NeedAction.REPLY, NeedAction.ASSIGN))


def _for_review(uow: UnitOfWork, card: Card, need: Need) -> Need | None:
    """Work that only lacks a review is not done again."""
    if card.park_reason is not ParkReason.NO_REVIEW or gate_of(card).blocked_reason != Stop.PARKED or card.blocked_by:
        return None
    panel = independence.panel_of(uow, card)
    if len(panel) < policy_of(uow, card).reviews:
        return replace(need, actions=(NeedAction.SET_REVIEWERS,))
    for reviewer in panel.values():
        if gate_of(card).verdict_of(reviewer.name) is not None:
            continue
        if reviewer.seat_id != card.board_id:
            return replace(need, agent=reviewer.name, actions=(NeedAction.SET_REVIEWERS,))
        if over_budget(uow, reviewer):
            return replace(need, agent=reviewer.name, actions=(NeedAction.RAISE_BUDGET, NeedAction.SET_REVIEWERS))
    return replace(need, actions=(NeedAction.REVIEW_AGAIN,))


def _with_obstacle(need: Need, obstacle: str, *actions: NeedAction) -> Need:
    return replace(need, message=f"{need.message} {obstacle}", actions=actions)


def _run_that_caused(uow: UnitOfWork, card: Card) -> str | None:
    if card.park_reason is ParkReason.BY_HAND:
        return card.woken_session_id
    if card.park_reason in _NOT_BY_A_RUN:
        return None
    return max((session.id for session in uow.find_by(LAST_RUN_ON(card.id), _started_on)), default=None)


def _started_on(session: Session) -> list[Key]:
    return [(session.card_id,)] if session.card_id and session.started_at and not session.parent_id else []
