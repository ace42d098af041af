"""Starts each agent on its next due card."""

from collections.abc import Mapping

from msgspec.structs import replace

from wakeboard.clock.park import parked_instead
from wakeboard.models import text
from wakeboard.models.agents.budgets import spent_by
from wakeboard.models.agents.members import find_member, named
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.cards import retrying, wake_limit
from wakeboard.models.cards.changes import save_card, with_run
from wakeboard.models.cards.checks import cards_in_flight
from wakeboard.models.cards.waiting import DUE, why_waiting
from wakeboard.models.gates import messages
from wakeboard.models.named_queries.cards import CARD_TO_PROBE, IN_FLIGHT, NEXT_CARDS
from wakeboard.models.named_queries.gates import NEXT_UNGATED
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.recovery import CooldownPhase
from wakeboard.models.records.session import SessionCause, WakeReason
from wakeboard.models.schedules import firing
from wakeboard.models.sessions.lifecycle import queue_session
from wakeboard.models.stages.state import policy_of
from wakeboard.models.stages.transitions import has_ungated_work
from wakeboard.models.storage.query import Query
from wakeboard.models.unit_of_work import UnitOfWork

# Some agents by name, each with a look-up that finds its best ready card.
SomeAgents = Mapping[str, Query[Card]]


def can_wake_singly(board: Board) -> bool:
    """Whether each agent's next card is simply its best ready one. A cooldown or a full gate picks by other rules."""
    return not board.cooldowns and (board.gating is None or board.gating.has_room_to_wake)


def wake_due_cards(uow: UnitOfWork, board_id: str, only: SomeAgents | None = None) -> None:
    board = uow.board(board_id)
    organization_id = board.organization_id
    probing = {name for name, cooldown in board.cooldowns.items() if cooldown.phase is CooldownPhase.READY}
    if probing:
        uow.expect(CARD_TO_PROBE(board_id, name) for name in probing)
    held_back = {*board.out_of_budget, *filter(board.holds_back, board.cooldowns)}
    ready = [card for card in _candidates(uow, board_id, only) if card.assignee not in held_back]

    def rank(card: Card) -> tuple[float, int, int]:
        return retrying.last_failure(card) if card.assignee in probing else 0, -card.priority, card.number

    best: dict[str, Card] = {}
    for card in sorted(ready, key=rank):
        best.setdefault(card.assignee or "", card)
    uow.expect(query for name in best for query in (named(organization_id, name), IN_FLIGHT(board_id, name)))
    agents = [agent for name in best if (agent := find_member(uow, organization_id, name))]
    uow.expect(spent_by(agent, uow.now) for agent in agents if agent.budget)

    for agent in agents:
        card = best[agent.name]
        if why_waiting(card, uow.board(board_id), cards_in_flight(uow, board_id, agent.name)) is not DUE:
            continue
        if parked_instead(uow, card, agent):
            sweep_by(uow, board_id, uow.now)  # The agent's next card is now at the front.
        elif card.schedule_id:
            firing.run_again(uow, card, agent)
        else:
            _wake(uow, card, agent)


def _candidates(uow: UnitOfWork, board_id: str, only: SomeAgents | None) -> list[Card]:
    if only:
        uow.expect(only.values())
        any_query = next(iter(only.values()))
        return uow.find(any_query, lambda card: card.ready and card.board_id == board_id and card.assignee in only)
    board = uow.board(board_id)
    if board.gating is None or board.gating.has_room_to_wake:
        return uow.find(NEXT_CARDS(board_id), lambda card: card.ready and card.board_id == board_id)
    # A full IN_PROGRESS holds back only gated cards, and must not hide an ungated one behind them.
    if not has_ungated_work(board):
        return []
    return uow.find(NEXT_UNGATED(board_id), lambda card: card.ready and card.board_id == board_id and not card.gate)


def _wake(uow: UnitOfWork, card: Card, agent: Agent) -> None:
    session = queue_session(
        uow,
        agent,
        SessionCause.WAKE,
        messages.to_worker(card, policy_of(uow, card)) if card.gate else _message(card),
        card_id=card.id,
        wake_reason=card.wake_reason or WakeReason.ASSIGNED,
        metadata={"board": {"card_id": card.id, "board_id": card.board_id}},
    )
    woken = retrying.before_wake(card, uow.board(card.board_id).cooldowns.get(agent.name))
    woken = wake_limit.count_wake(with_run(uow, woken, session.id))
    woken = replace(
        woken, woken_session_id=session.id, session_id=session.id, wake_count=card.wake_count + 1, wake_reason=None
    )
    save_card(uow, card, woken, kind=EventKind.WOKEN, session_id=session.id)


def _message(card: Card) -> str:
    return (
        f"You have been assigned card {card.id}, titled {text.quoted(card.title)}.\n"
        f'1. Read it, with board_read({{card_id: "{card.id}"}}). Its body and comments are your brief.\n'
        "2. Claim it before you start, with board_write: op update, status doing.\n"
        "3. Comment on your progress as you go.\n"
        "4. Finish by moving it to done with a note on what you did, or to blocked with the reason."
    )
