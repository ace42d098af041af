"""The allowance that keeps agents from starting each other on one card for ever.

A wake spends one. So does any other way round the loop: an agent that takes a card out of parking owes one, which the
next wake, claim or revival pays. Only a key's write, or the fire of a standing card's schedule, refills the allowance.

Two kinds of wake spend nothing, and have limits of their own: another try after a failed run (see retrying.py), and
one that follows a blocker's completion.
"""

from msgspec.structs import replace

from wakeboard.models.records.card import Card
from wakeboard.models.records.session import WakeReason
from wakeboard.models.refusals import WakeLimit
from wakeboard.models.unit_of_work import UnitOfWork

# How many times the wake limit a card may be woken by finished blockers.
PROGRESS_FACTOR = 10


def is_spent(uow: UnitOfWork, card: Card) -> bool:
    limit = uow.board(card.board_id).max_wakes
    return card.wakes_spent >= limit or (card.at_wake_limit and card.progress_wakes >= PROGRESS_FACTOR * limit)


def allows_wake(uow: UnitOfWork, card: Card) -> bool:
    if _follows_progress(card):
        return card.progress_wakes < PROGRESS_FACTOR * uow.board(card.board_id).max_wakes
    return card.awaits_another_try or not is_spent(uow, card)


def count_wake(card: Card) -> Card:
    if _follows_progress(card):
        return replace(card, progress_wakes=card.progress_wakes + 1)
    return card if card.awaits_another_try else spend(card)


def starts(card: Card) -> int:
    return card.wakes_spent + card.progress_wakes


def _follows_progress(card: Card) -> bool:
    """An agent cannot take a card out of parking for free by making it wait on another."""
    return card.wake_reason is WakeReason.BLOCKERS_DONE and not card.revived


def spend(card: Card) -> Card:
    return replace(card, wakes_spent=card.wakes_spent + 1, revived=False)


def refill(card: Card) -> Card:
    retry_at = card.retry_at if card.parked else None  # A person does not wait for a back-off.
    return replace(card, wakes_spent=0, progress_wakes=0, revived=False, recovery=None, retry_at=retry_at)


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
        raise WakeLimit(f"{card.id} has been started {starts(card)} times without finishing. Leave it for a person.")
    return spend(card)
