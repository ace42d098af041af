"""Stopping a gated card, with its reason."""

from wakeboard.models.cards.changes import park
from wakeboard.models.records.card import Card, ParkReason
from wakeboard.models.records.gate import Stop
from wakeboard.models.stages.state import with_gate
from wakeboard.models.unit_of_work import UnitOfWork

_CAUSES = {
    Stop.TIMEOUT: "It has passed its deadline.",
    Stop.BUDGET: "Its sessions have used up its token budget.",
    Stop.SCOPE: "Its scope or its paths no longer lie within the board's ceiling.",
    Stop.RETRY_CEILING: "It was sent back more often than the retry ceiling allows.",
    Stop.REVIEWER_BLOCK: "A reviewer blocked it.",
    Stop.HUMAN_REJECTED: "A person rejected it.",
}


def block(uow: UnitOfWork, card: Card, stop: Stop) -> Card:
    """`card` may carry changes of its own."""
    because = f"{_CAUSES[stop]} Only a person can restart it."
    return park(uow, with_gate(card, blocked_reason=stop.value), ParkReason.GATE, because, reason=stop.value)


def park_in_review(uow: UnitOfWork, card: Card, cause: str, kind: ParkReason = ParkReason.NO_REVIEW) -> Card:
    return park(uow, card, kind, f"{cause} Its artifact is kept. Parked for the board's owner.")
