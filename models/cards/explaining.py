"""Looks up what `waiting.py` needs in order to say why nobody works on some cards."""

import asyncio
from collections.abc import Awaitable, Sequence

import msgspec

from wakeboard.models.cards.waiting import Waiting, depends_on_board, own_waiting, why_waiting
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class _InFlight(msgspec.Struct, frozen=True):
    id: str
    number: int


class _Surroundings(Row, frozen=True):
    board: Board
    # By agent.
    in_flight: dict[str, list[_InFlight] | None]


_SURROUNDINGS = NamedQuery(
    _Surroundings,
    f"""SELECT own AS board,
               (SELECT json_object_agg(agent, (
                    SELECT json_agg(card) FROM (
                        SELECT id, number FROM cards WHERE board_id = own.id AND assignee = agent AND in_flight) card))
                FROM json_array_elements_text(wanted.agents::json) agent) AS in_flight
        FROM ({BOARD.sql}) own""",
    **BOARD.key,
    agents="text",
)


def explain(store: Store, cards: Sequence[Card]) -> list[Waiting | None] | Awaitable[list[Waiting | None]]:
    """Why nobody works on each card. For most cards that needs no look-up, and the answer is returned directly."""
    agents: dict[str, set[str]] = {}
    for card in filter(depends_on_board, cards):
        agents.setdefault(card.board_id, set()).add(card.assignee or "")
    if not agents:
        return list(map(own_waiting, cards))
    queries = [_SURROUNDINGS(board, msgspec.json.encode(sorted(names)).decode()) for board, names in agents.items()]
    if len(queries) == 1:
        return store.read.then(queries[0], lambda found: _explain_in(found, cards))

    async def on_several_boards() -> list[Waiting | None]:
        return _explain_in([found for (found,) in await asyncio.gather(*map(store.read.all, queries))], cards)

    return on_several_boards()


def _explain_in(surroundings: list[_Surroundings], cards: Sequence[Card]) -> list[Waiting | None]:
    by_board = {found.board.id: found for found in surroundings}

    def on_board(card: Card) -> Waiting | None:
        found = by_board[card.board_id]
        # `card` may be a moment older than these, and have been woken since.
        others = [other for other in found.in_flight[card.assignee or ""] or () if other.id != card.id]
        return why_waiting(card, found.board, others)

    return [on_board(card) if depends_on_board(card) else own_waiting(card) for card in cards]
