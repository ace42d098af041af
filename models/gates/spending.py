"""Counting a session's tokens against its card's budget."""

from wakeboard.models.cards.changes import save_card
from wakeboard.models.gates.clauses import has_budget
from wakeboard.models.gates.state import gate_of, policy_of, with_gate
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.session import MOST_USAGE, Session
from wakeboard.models.unit_of_work import UnitOfWork


def charge_card(uow: UnitOfWork, session: Session, tokens: int) -> None:
    if card := _paying_card(uow, session):
        save_card(uow, card, with_gate(card, tokens_used=min(gate_of(card).tokens_used + tokens, MOST_USAGE)))


def overspends_blocked_card(uow: UnitOfWork, session: Session) -> bool:
    """The clock stops the sessions of a card that it blocks, and no longer watches one that is blocked already."""
    card = _paying_card(uow, session)
    return bool(card and card.stage is Stage.BLOCKED and not has_budget(gate_of(card), policy_of(uow, card)))


def _paying_card(uow: UnitOfWork, session: Session) -> Card | None:
    card = uow.require(CARD(session.present_card_id)) if session.present_card_id else None
    return card if card and card.gate and card.status is not CardStatus.DONE else None
