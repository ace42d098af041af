import asyncio
from collections.abc import Hashable
from inspect import isawaitable
from typing import Annotated, Any

import msgspec
from cachetools import LRUCache

from wakeboard.mcp.declare import Arguments, Declaration, about, seated
from wakeboard.mcp.views import card_line, card_view, comment_view
from wakeboard.models.boards.queries import find_board
from wakeboard.models.boards.refs import no_board
from wakeboard.models.cards.checks import unknown_card
from wakeboard.models.cards.queries import explain, find_card, list_cards
from wakeboard.models.comments.queries import list_comments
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
    limit: Annotated[int | None, about(f"{DEFAULT_SIZE} by default, {MOST_CARDS} at most.")] = None
    after: str | None = None


async def _read(store: Store, caller: Caller, asked: Read) -> object:
    if asked.card_id:
        return await _one_card(store, caller, asked.card_id)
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
        first=asked.limit,
        after=asked.after or None,
        prose=False,
    )
    answer: dict[str, Any] = {"cards": msgspec.Raw(msgspec.json.encode([card_line(card) for card in page.nodes]))}
    if page.has_next_page:
        answer |= {"after": page.end_cursor, "more": "There are more cards. Repeat this call with this `after`."}
    return answer


async def _one_card(store: Store, caller: Caller, card_id: str) -> object:
    card = await find_card(store, caller, card_id)
    if card is None:
        raise no_board(caller) if caller.session_id and caller.home is None else unknown_card(card_id)
    explained = explain(store, card)
    listing = list_comments(store, caller, card, last=DEFAULT_SIZE)
    waiting, comments = (
        await asyncio.gather(explained, listing) if isawaitable(explained) else (explained, await listing)
    )
    total = await comments.count() if comments.has_previous_page and comments.count else len(comments.nodes)
    return {
        "card": card_view(card) | ({"waiting": waiting.message} if waiting else {}),
        "comments": [comment_view(comment) for comment in comments.nodes],
        "total_comments": total,
    }


BOARD_READ = Declaration(
    name=Tool.BOARD_READ,
    description="List your board's cards, or give card_id for one card with its brief, note and comments.",
    arguments=Read,
    run=_read,
    scope=Scope.AGENTS_READ,
    offered=seated,
    read_only=True,
)
