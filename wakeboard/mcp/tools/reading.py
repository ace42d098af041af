from collections.abc import Hashable
from typing import Annotated, Any

import msgspec
from cachetools import LRUCache

from wakeboard.mcp.declare import Arguments, Declaration, about, seated
from wakeboard.mcp.tools.reading_card import read_card
from wakeboard.mcp.views import card_line
from wakeboard.models.boards.queries import find_board
from wakeboard.models.boards.refs import no_board
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.errors import BadInput
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.card import CardStatus
from wakeboard.models.storage.paging import DEFAULT_SIZE
from wakeboard.models.store import Store

MOST_CARDS = 100

# Pages of cards, cached by their board's version. One that names an agent is not cached, as the team has no version.
_pages: LRUCache[Hashable, dict[str, Any]] = LRUCache(128)


class Read(Arguments):
    card_id: Annotated[str | None, about("Read this one card in full.")] = None
    status: CardStatus | None = None
    owner: Annotated[str | None, about("An assignee's name.")] = None
    search: Annotated[str | None, about("Words in a card or its comments.")] = None
    label: str | None = None
    parent_id: str | None = None
    limit: Annotated[int | None, about(f"{DEFAULT_SIZE} by default, {MOST_CARDS} at most.")] = None
    after: str | None = None
    before: Annotated[str | None, about("With card_id: for older comments.")] = None


async def _read(store: Store, caller: Caller, asked: Read) -> object:
    if asked.card_id:
        return await read_card(store, caller, asked.card_id, asked.before or None)
    board = await find_board(store, caller, None)
    if board is None:
        raise no_board(caller)
    if asked.limit is not None and not 1 <= asked.limit <= MOST_CARDS:
        raise BadInput(f"The limit is 1 to {MOST_CARDS}, not {asked.limit}. Use `after` for more.")
    key = board.id, board.era, board.last_event, msgspec.structs.astuple(asked)
    page = _pages.get(key)
    if page is None or asked.owner:
        page = _pages[key] = await _page(store, board, asked)
    return {"board_id": board.id, "you": caller.name, **page}


async def _page(store: Store, board: Board, asked: Read) -> dict[str, Any]:
    page = await list_cards(
        store,
        board,
        status=[asked.status] if asked.status else None,
        assignee=asked.owner or None,
        search=asked.search or None,
        label=asked.label or None,
        parent_id=asked.parent_id or None,
        newest_done_first=True,
        first=asked.limit,
        after=asked.after or None,
    )
    answer: dict[str, Any] = {"cards": msgspec.Raw(msgspec.json.encode([card_line(card) for card in page.nodes]))}
    if page.has_next_page:
        answer |= {"after": page.end_cursor, "more": "There are more cards. Repeat this call with this `after`."}
    return answer


BOARD_READ = Declaration(
    name=Tool.BOARD_READ,
    description=(
        "List or search your board's cards: open ones, then the newest done. Or give card_id for one card with its"
        " brief, note, blockers, children and comments."
    ),
    arguments=Read,
    run=_read,
    scope=Scope.AGENTS_READ,
    offered=seated,
    read_only=True,
)
