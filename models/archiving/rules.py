"""Only what is at rest can be archived, so archiving never stops work.

Work also undoes it: `save_card` brings back a card that is reopened, and a board that is given a card to do.
"""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from wakeboard.models.boards.archived import set_archived
from wakeboard.models.cards.changes import save_card
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.refusals import StillOpen
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row
from wakeboard.models.unit_of_work import UnitOfWork

# A write holds its board's lock, so a long list is worked through in many short ones.
MOST_AT_ONCE = 500


class Batch(Row, frozen=True):
    count: int
    has_more: bool


def _done_cards(condition: str) -> NamedQuery[Card]:
    # With BETWEEN, only an index on status has this order, and each of those holds just one side of the archive.
    return NamedQuery(
        Card,
        f"""SELECT * FROM cards WHERE board_id = wanted.board AND status BETWEEN 'DONE' AND 'DONE' AND {condition}
            ORDER BY status, number LIMIT {MOST_AT_ONCE + 1}""",
        board="text",
        moment="timestamptz",
    )


DONE_BEFORE = _done_cards("archived_at IS NULL AND coalesce(completed_at, updated_at) < wanted.moment")
ARCHIVED_SINCE = _done_cards("archived_at >= wanted.moment")
UNDER_WAY = NamedQuery(
    Card,
    """(SELECT * FROM cards WHERE board_id = wanted.board AND in_flight LIMIT 1)
       UNION ALL (SELECT * FROM cards WHERE board_id = wanted.board AND status = 'DOING' LIMIT 1)""",
    board="text",
)


def archive_card(uow: UnitOfWork, card: Card) -> Card:
    if card.status is not CardStatus.DONE:
        advice = "Wait until it has landed" if card.handed_in else "Finish or cancel it first"
        raise StillOpen(f"{card.id} is not done, so it cannot be archived. {advice}.")
    return card if card.archived else save_card(uow, card, replace(card, archived_at=uow.now), reason="archived")


def unarchive_card(uow: UnitOfWork, card: Card) -> Card:
    return save_card(uow, card, replace(card, archived_at=None), reason="unarchived") if card.archived else card


def archive_cards(uow: UnitOfWork, board_id: str, done_before: datetime) -> Batch:
    def is_old(card: Card) -> bool:
        return card.status is CardStatus.DONE and (card.completed_at or card.updated_at) < done_before

    # Cards that another write of this transaction has just archived are found too, so that `has_more` stays true.
    found = uow.find(DONE_BEFORE(board_id, done_before), lambda card: card.board_id == board_id and is_old(card))
    archived = [archive_card(uow, card) for card in _first_batch([card for card in found if not card.archived])]
    return Batch(len(archived), has_more=len(found) > MOST_AT_ONCE)


def unarchive_cards(uow: UnitOfWork, board_id: str, archived_since: datetime) -> Batch:
    found = uow.find(ARCHIVED_SINCE(board_id, archived_since), lambda card: card.board_id == board_id)
    recent = [card for card in found if card.archived_at and card.archived_at >= archived_since]
    restored = [unarchive_card(uow, card) for card in _first_batch(recent)]
    return Batch(len(restored), has_more=len(found) > MOST_AT_ONCE)


def archive_board(uow: UnitOfWork, board_id: str) -> Board:
    def is_under_way(card: Card) -> bool:
        return card.board_id == board_id and (card.in_flight or card.status is CardStatus.DOING)

    if busy := uow.find(UNDER_WAY(board_id), is_under_way):
        raise StillOpen(
            f"Work on {busy[0].id} is under way. Pause the board and let that end, or cancel it, and try again."
        )
    return set_archived(uow, board_id, True)


def _first_batch(cards: Sequence[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: card.number)[:MOST_AT_ONCE]
