"""The allowance that keeps agents from starting each other on one card for ever.

A wake spends one. So does any other way round the loop: an agent that takes a card out of parking owes one, which the
next wake, claim or revival pays. Only a key's write, or the fire of a standing card's schedule, refills the allowance.
"""

from msgspec.structs import replace

from wakeboard.models.records.card import Card
from wakeboard.models.refusals import WakeLimit
from wakeboard.models.unit_of_work import UnitOfWork


def is_spent(uow: UnitOfWork, card: Card) -> bool:
    return card.wakes_spent >= uow.board(card.board_id).max_wakes


def spend(card: Card) -> Card:
    return replace(card, wakes_spent=card.wakes_spent + 1, revived=False)


def refill(card: Card) -> Card:
    return replace(card, wakes_spent=0, revived=False)


def revive(uow: UnitOfWork, card: Card) -> Card:
    """Take the card out of parking, if it is parked."""
    if not card.parked:
        return card
    if uow.caller.is_key:
        return refill(replace(card, parked_because=None, at_wake_limit=False))
    if (card.at_wake_limit or card.revived) and not card.schedule_id:  # Reviving a standing card starts nothing.
        card = _pay(uow, card)
    return replace(card, parked_because=None, at_wake_limit=False, revived=True)


def pay_for_claim(uow: UnitOfWork, card: Card) -> Card:
    return _pay(uow, card) if uow.caller.session_id and (card.parked or card.revived) else card


def _pay(uow: UnitOfWork, card: Card) -> Card:
    if is_spent(uow, card):
        raise WakeLimit(
            f"{card.id} has been started {card.wakes_spent} times without finishing. Leave it for a person."
        )
    return spend(card)
