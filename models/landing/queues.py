"""A queue's own record: whose turn it is, whether it is held, and the card that is to mend it."""

from msgspec.structs import replace

from wakeboard.models import duties
from wakeboard.models.cards import cancelling, creating
from wakeboard.models.cards.changes import save_card
from wakeboard.models.feed import topics
from wakeboard.models.ids import derived_id, new_id
from wakeboard.models.landing.inputs import MOST_HAND_INS
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.landing import HANDED_IN, QUEUE
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.landing import Hold, HoldReason, LandingQueue
from wakeboard.models.unit_of_work import UnitOfWork

_WORK = "running this landing queue"
_MENDING_PRIORITY = 1_000
_MENDING_TITLES = {
    HoldReason.CHECK_FAILS: "Make the check pass on the landing branch",
    HoldReason.BASE_CONFLICTS: "Resolve the conflict between the base and the landing branch",
}


def blank_queue(organization_id: str, name: str) -> LandingQueue:
    return LandingQueue(id=derived_id("lnq", organization_id, name), organization_id=organization_id, name=name)


def ensure_queue(uow: UnitOfWork, name: str) -> LandingQueue:
    blank = blank_queue(uow.caller.organization_id, name)
    return uow.get(QUEUE(blank.id)) or uow.put(blank)


def claim(uow: UnitOfWork, name: str, holder: str) -> LandingQueue:
    return uow.put(duties.claimed(uow, ensure_queue(uow, name), holder, _WORK))


def renew(uow: UnitOfWork, name: str, holder: str) -> LandingQueue:
    return uow.put(duties.renewed(uow, ensure_queue(uow, name), holder, _WORK))


def cards_in(uow: UnitOfWork, queue: LandingQueue) -> list[Card]:
    """The cards that are handed in to it, with their boards locked."""

    def is_in_queue(card: Card) -> bool:
        names_it = card.change is not None and card.change.queue == queue.name
        return card.handed_in and names_it and card.organization_id == queue.organization_id

    cards = uow.find(HANDED_IN(queue.organization_id, queue.name, MOST_HAND_INS), is_in_queue)
    uow.hold(card.board_id for card in cards)
    return cards


def hold(uow: UnitOfWork, before: LandingQueue, reason: HoldReason, message: str, output: str | None) -> LandingQueue:
    since = before.held.since if before.held and before.held.reason is reason else uow.now
    queue = replace(before, held=Hold(reason, message, since, output))
    if reason in _MENDING_TITLES and _needs_mending_card(uow, before) and (waiting := cards_in(uow, queue)):
        queue = replace(queue, mending_card_id=_create_mending_card(uow, waiting[0].board_id, reason, message).id)
    return _announce(uow, before, queue)


def resume(uow: UnitOfWork, before: LandingQueue) -> LandingQueue:
    """A mending card that nobody has begun is no longer needed."""
    queue = replace(before, held=None)
    if queue.mending_card_id:
        card = uow.require(CARD(queue.mending_card_id))
        uow.hold([card.board_id])
        if card.status is CardStatus.TODO and card.change is None and not (card.runs or card.unread_reply_ids):
            cancelling.cancel(uow, card, "The landing branch has been mended without it.")
            card = uow.require(CARD(card.id))
        if card.status is CardStatus.DONE:
            queue = replace(queue, mending_card_id=None)
    return _announce(uow, before, queue)


def _needs_mending_card(uow: UnitOfWork, before: LandingQueue) -> bool:
    """One for each hold, even if that one is closed with nothing mended. Otherwise they would never end."""
    if before.mending_card_id is None:
        return True
    return before.held is None and uow.require(CARD(before.mending_card_id)).status is CardStatus.DONE


def _create_mending_card(uow: UnitOfWork, board_id: str, reason: HoldReason, message: str) -> Card:
    body = f"{message}\n\nNo other card can land until this is mended. Assign this card to an agent that writes code."
    draft = creating.Draft(title=_MENDING_TITLES[reason], body=body, priority=_MENDING_PRIORITY)
    card = creating.create(uow, board_id, new_id("crd"), draft)
    # So that the owner hears of it.
    return save_card(uow, card, replace(card, unreported_since=uow.board(card.board_id).last_event))


def _announce(uow: UnitOfWork, before: LandingQueue, queue: LandingQueue) -> LandingQueue:
    if queue != before:
        uow.signal(topics.landing_of(queue.organization_id))
    return uow.put(queue)
