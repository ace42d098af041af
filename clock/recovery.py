"""Ends the waits that follow failed runs: agents' cooldowns, cards' back-offs, and parking for a budget."""

from msgspec.structs import replace

from wakeboard.models.agents.budgets import spent_by
from wakeboard.models.agents.cooldowns import end_lapsed_waits
from wakeboard.models.agents.members import find_member, named
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.cards import retrying
from wakeboard.models.cards.budget_parking import return_if_affordable
from wakeboard.models.cards.changes import park, save_card
from wakeboard.models.cards.waiting import depends_on_board
from wakeboard.models.named_queries.cards import CARD, OPEN_CARDS_OF, RETRYING
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.card import ParkReason
from wakeboard.models.records.recovery import PATIENCE, Cooldown
from wakeboard.models.unit_of_work import UnitOfWork

# Any more wait for the next sweep, which follows at once.
AT_ONCE = 50


def end_cooldowns(uow: UnitOfWork, board_id: str) -> None:
    for name, cooldown in end_lapsed_waits(uow, board_id).items():
        if cooldown.since + PATIENCE <= uow.now:
            _park_overdue_cards(uow, board_id, name, cooldown)


def release_due_cards(uow: UnitOfWork, board_id: str) -> None:
    board = uow.board(board_id)
    if board.next_retry_at and board.next_retry_at <= uow.now:
        found = uow.find(RETRYING(board_id, AT_ONCE), lambda card: card.retry_at and card.board_id == board_id)
        first = sorted((card.retry_at or uow.now, card.id) for card in found)[:AT_ONCE]
        due = [uow.require(CARD(card_id)) for moment, card_id in first if moment <= uow.now]
        names = {card.assignee for card in due if card.parked and card.assignee}
        uow.expect(named(board.organization_id, name) for name in names)
        agents = [find_member(uow, board.organization_id, name) for name in names]
        uow.expect(spent_by(agent, uow.now) for agent in agents if agent and agent.budget)

        later = first[len(due)][0] if len(due) < len(first) else None
        uow.put(replace(board, next_retry_at=uow.now if len(due) == AT_ONCE else later))
        for card in due:
            if card.parked:
                return_if_affordable(uow, card)
            else:
                save_card(uow, card, replace(card, retry_at=None), reason="retry_due")
    if next_retry_at := uow.board(board_id).next_retry_at:
        sweep_by(uow, board_id, next_retry_at)


def _park_overdue_cards(uow: UnitOfWork, board_id: str, name: str, cooldown: Cooldown) -> None:
    waiting = uow.find(
        OPEN_CARDS_OF(board_id, name),
        lambda card: (card.board_id, card.assignee) == (board_id, name) and depends_on_board(card),
    )
    overdue = [card for card in waiting if retrying.is_out_of_patience(uow, card, cooldown)]
    uow.expect(SESSION(session_id) for card in overdue for session_id in card.runs)
    limit = ParkReason.COOLDOWN_LIMIT
    because = f"{name} still cannot work ({cooldown.reason}).{retrying.explained(limit)} Parked for the board's owner."
    for card in overdue:
        park(uow, card, limit, because, reason="cooldown_limit")
    if overdue:
        sweep_by(uow, board_id, uow.now)  # Another card may now be at the front.
