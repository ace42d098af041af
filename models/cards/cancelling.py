from msgspec.structs import replace

from wakeboard.models.cards import checks
from wakeboard.models.cards.changes import save_card
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.refusals import NotAllowed
from wakeboard.models.sessions.ending import cancel_work_on
from wakeboard.models.unit_of_work import UnitOfWork


def cancel(uow: UnitOfWork, before: Card, reason: str) -> Card:
    checks.require_open(before)
    if not (uow.caller.is_key or checks.is_owner(uow, before)):
        raise NotAllowed("Only the board's owner can cancel a card. Block it with a reason instead.")
    card = save_card(
        uow,
        before,
        replace(before, status=CardStatus.DONE, outcome=Outcome.CANCELLED, note=reason),
        reason="cancelled",
    )
    cancel_work_on(uow, card, "card_cancelled")
    return uow.require(CARD(card.id))
