"""Blocks gated cards that have run out of time or tokens, and stops their sessions."""

from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.cards.changes import save_card
from wakeboard.models.gates.blocking import block
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.gates import EXPIRING
from wakeboard.models.records.card import Card
from wakeboard.models.sessions.ending import cancel_work_on, sessions_on
from wakeboard.models.stages.clauses import used_up
from wakeboard.models.stages.state import gate_of, gating_of, policy_of, update_gating
from wakeboard.models.unit_of_work import UnitOfWork

# Any more wait for the next sweep, which follows at once.
AT_ONCE = 50


def block_expired_cards(uow: UnitOfWork, board_id: str) -> None:
    next_expiry = gating_of(uow, board_id).next_expiry
    if next_expiry and next_expiry <= uow.now:
        found = uow.find(EXPIRING(board_id, AT_ONCE), lambda card: card.expires_at and card.board_id == board_id)
        first = sorted((card.expires_at or uow.now, card.id) for card in found)[:AT_ONCE]
        expired = [CARD(card_id) for moment, card_id in first if moment <= uow.now]
        uow.expect(each for query in expired for each in sessions_on(uow.require(query)))
        later = first[len(expired)][0] if len(expired) < len(first) else None
        update_gating(uow, board_id, next_expiry=uow.now if len(expired) == AT_ONCE else later)
        for query in expired:
            _expire(uow, uow.require(query))
        next_expiry = gating_of(uow, board_id).next_expiry
    if next_expiry:
        sweep_by(uow, board_id, next_expiry)


def _expire(uow: UnitOfWork, card: Card) -> None:
    stop = used_up(gate_of(card), policy_of(uow, card), uow.now)
    if stop is None or card.expires_at is None:
        # The policy's budget was raised meanwhile, or stopping another card's session has parked this one.
        save_card(uow, card, card)
        return
    block(uow, card, stop)
    cancel_work_on(uow, card, f"card_{stop}")
