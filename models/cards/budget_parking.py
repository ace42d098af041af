"""A card that is parked only for its agent's budget comes back by itself, once there is budget again."""

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.agents.budgets import over_budget, period_of
from wakeboard.models.agents.members import find_member
from wakeboard.models.cards.changes import park, save_card
from wakeboard.models.named_queries.cards import PARKED_FOR_BUDGET
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card, CardStatus, ParkReason
from wakeboard.models.records.session import WakeReason
from wakeboard.models.unit_of_work import UnitOfWork


def park_for_budget(uow: UnitOfWork, card: Card, agent: Agent, cause: str, *, reason: str = "over_budget") -> Card:
    because = f"{cause} Parked for the board's owner, until there is budget again."
    return park(uow, card, ParkReason.OVER_BUDGET, because, reason=reason, retry_at=period_of(agent).end(uow.now))


def return_if_affordable(uow: UnitOfWork, card: Card) -> None:
    agent = find_member(uow, card.organization_id, card.assignee or "")
    if agent is None or not card.is_parked_only_for(ParkReason.OVER_BUDGET):
        save_card(uow, card, replace(card, retry_at=None))
    elif over_budget(uow, agent):
        save_card(uow, card, replace(card, retry_at=period_of(agent).end(uow.now)))
    else:
        status = CardStatus.BLOCKED if card.blocked_by else CardStatus.TODO
        back = replace(card, status=status, parked_because=None, wake_reason=WakeReason.BUDGET_RESTORED)
        save_card(uow, card, back, reason="budget_restored", by=SYSTEM)


def follow_budget(uow: UnitOfWork, changed: follow_ups.BudgetChanged) -> None:
    board_id, name = changed.agent.budget_board_id, changed.agent.name
    uow.hold([board_id])
    parked = uow.find(
        PARKED_FOR_BUDGET(board_id, name),
        lambda card: (card.board_id, card.assignee, card.park_reason) == (board_id, name, ParkReason.OVER_BUDGET),
    )
    for card in parked:
        return_if_affordable(uow, card)
