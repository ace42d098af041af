"""Stopping and starting the deadlines of the gated cards that wait for an agent, as its cooldown begins and ends."""

from wakeboard.models import follow_ups
from wakeboard.models.cards.changes import save_card
from wakeboard.models.named_queries.gates import WITH_DEADLINE
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.stages import deadlines, independence
from wakeboard.models.stages.state import gate_of
from wakeboard.models.unit_of_work import UnitOfWork


def follow_cooldown(uow: UnitOfWork, changed: follow_ups.CooldownChanged) -> None:
    board_id, name = changed
    if uow.board(board_id).gating is None:
        return
    cards = uow.find(
        WITH_DEADLINE(board_id, name), lambda card: card.board_id == board_id and card.gate and card.gate.deadline
    )
    uow.expect(query for card in cards if gate_of(card).submitted_at for query in independence.queries_for(uow, card))
    for card in cards:
        if deadlines.with_clock_set(uow, card, gate_of(card)) != card.gate:
            save_card(uow, card, card, reason="cooldown", by=SYSTEM)  # Saving is what sets a card's clock.
