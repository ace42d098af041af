"""Checks that several rules share. Each raises its refusal."""

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.named_queries.cards import CARD, IN_FLIGHT
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.refusals import AlreadyClaimed, AlreadyResolved, AlreadyWorking, Blocked, MissingNote, UnknownCard
from wakeboard.models.storage.changes import Key
from wakeboard.models.unit_of_work import UnitOfWork


def unknown_card(card_id: str) -> UnknownCard:
    message = f"There is no card {text.quoted(card_id)} on this board. Read the board for its cards' ids."
    return UnknownCard(message, text.make_storable(card_id, text.KEY))


def card_on(uow: UnitOfWork, board_id: str, card_id: str) -> Card:
    card = uow.get(CARD(card_id))
    if card is None or card.board_id != board_id:
        raise unknown_card(card_id)
    return card


def is_owner(uow: UnitOfWork, card: Card) -> bool:
    return uow.caller.agent_id == uow.board(card.board_id).owner_id


def require_open(card: Card) -> None:
    if card.status is CardStatus.DONE:
        raise AlreadyResolved(f"{card.id} is done, which is final. Create a new card instead.")


def already_claimed(card: Card) -> AlreadyClaimed:
    run = f", in session {card.session_id}" if card.session_id and card.status is CardStatus.DOING else ""
    return AlreadyClaimed(
        f"{card.id} is held by {card.assignee or 'an operator'}{run}. Take another card.", card.assignee
    )


def require_unblocked(card: Card) -> None:
    if card.blocked_by:
        raise Blocked(f"It waits on {', '.join(card.blocked_by)}. Those must be done first.", list(card.blocked_by))


def cards_in_flight(uow: UnitOfWork, board_id: str, agent: str) -> list[Card]:
    return uow.find_by(IN_FLIGHT(board_id, agent), _takes_up)


def _takes_up(card: Card) -> list[Key]:
    return [(card.board_id, card.assignee)] if card.in_flight else []


def require_free_hands(uow: UnitOfWork, card: Card, agent: str) -> None:
    for held in cards_in_flight(uow, card.board_id, agent):
        if held.status is CardStatus.DOING and held.id != card.id and not (held.schedule_id or card.schedule_id):
            raise AlreadyWorking(f"{agent} is already doing {held.id}. Finish or block that card first.", held.id)


def with_note(card: Card, note: str | None) -> Card:
    """A blank note never erases one."""
    return card if text.is_blank(note) else replace(card, note=note)


def require_note(card: Card) -> None:
    if text.is_blank(card.note):
        raise MissingNote("A done card needs a note. Say what was done and what is left.")
