"""Which gated card pays for a session's tokens."""

from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.session import Session
from wakeboard.models.stages.clauses import has_budget
from wakeboard.models.stages.state import gate_of, policy_of
from wakeboard.models.unit_of_work import UnitOfWork


def overspends_blocked_card(uow: UnitOfWork, session: Session) -> bool:
    """The clock stops the sessions of a card that it blocks, and no longer watches one that is blocked already."""
    card = paying_card(uow, session)
    return bool(card and card.stage is Stage.BLOCKED and not has_budget(gate_of(card), policy_of(uow, card)))


def paying_card(uow: UnitOfWork, session: Session) -> Card | None:
    card = uow.require(CARD(session.present_card_id)) if session.present_card_id else None
    return card if card and card.gate and card.status is not CardStatus.DONE else None
