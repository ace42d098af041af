"""Counting a session's tokens against its card's budget."""

from wakeboard.models import follow_ups
from wakeboard.models.cards.changes import save_card
from wakeboard.models.records.session import MOST_USAGE
from wakeboard.models.stages.spending import paying_card
from wakeboard.models.stages.state import gate_of, with_gate
from wakeboard.models.unit_of_work import UnitOfWork


def charge_card(uow: UnitOfWork, spent: follow_ups.TokensSpent) -> None:
    session, tokens = spent
    if card := paying_card(uow, session):
        save_card(uow, card, with_gate(card, tokens_used=min(gate_of(card).tokens_used + tokens, MOST_USAGE)))
