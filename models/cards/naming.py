"""Finding a card by what a person calls it: its number, its key, or the start of its id."""

import re

from wakeboard.models import text
from wakeboard.models.boards.queries import find_board, require_reader
from wakeboard.models.boards.refs import reaches
from wakeboard.models.cards.creating import keyed_id
from wakeboard.models.errors import BadInput
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card
from wakeboard.models.storage.query import NamedQuery, Query
from wakeboard.models.store import Store

_NUMBER = re.compile(r"#?([0-9]{1,15})")
_START_OF_ID = re.compile(r"crd_[0-9a-z]{1,26}")

_NUMBERED = NamedQuery(
    Card, "SELECT * FROM cards WHERE board_id = wanted.board AND number = wanted.number", board="text", number="bigint"
)
_STARTING_WITH = NamedQuery(
    Card,
    """SELECT * FROM cards WHERE id BETWEEN wanted.start AND rpad(wanted.start, 30, 'z')
        AND starts_with(id, wanted.start) AND organization_id = wanted.organization
        AND wanted.board IN ('', board_id) ORDER BY id LIMIT 2""",
    organization="text",
    board="text",
    start="text",
)


async def card_named(store: Store, caller: Caller, name: str, board_ref: str | None) -> Card | None:
    found = await _matches(store, caller, name, board_ref)
    if len(found) > 1:
        examples = " or ".join(f"{card.id} (#{card.number})" for card in found[:2])
        raise BadInput(f"{text.quoted(name)} fits more than one card, such as {examples}. Give more of an id, or #N.")
    return found[0] if found else None


async def _matches(store: Store, caller: Caller, name: str, board_ref: str | None) -> list[Card]:
    """More than one if the name is ambiguous. Numbers and keys are a board's own; an id may be on any board."""
    require_reader(caller)
    if text.make_storable(name, text.KEY) != name:
        return []
    board = await find_board(store, caller, board_ref)
    number, start = _NUMBER.fullmatch(name.strip()), _START_OF_ID.fullmatch(name.strip().lower())
    queries: list[Query[Card]] = []
    if board and number:
        queries.append(_NUMBERED(board.id, int(number[1])))
    # Imported cards often have keys such as 12. With its sign, a number is never taken for one.
    if board and not (number and "#" in name):
        queries.append(CARD(keyed_id(board.id, name)))
    if start and caller.is_key:
        queries.append(_STARTING_WITH(caller.organization_id, "", start[0]))
    elif start and board:
        queries.append(_STARTING_WITH(caller.organization_id, board.id, start[0]))
    found = {card.id: card for query in queries for card in await store.read.all(query)}
    return [card for card in found.values() if reaches(caller, card.organization_id, card.board_id)]
