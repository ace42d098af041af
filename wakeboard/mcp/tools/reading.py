from typing import Annotated, Any

from wakeboard.mcp.declare import about, seated, tool
from wakeboard.mcp.tools.attachments import read_attachment
from wakeboard.mcp.tools.reading_card import read_card
from wakeboard.mcp.views import card_line
from wakeboard.models.boards.queries import find_board
from wakeboard.models.boards.refs import no_board
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.errors import BadInput
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import CardStatus
from wakeboard.models.storage.paging import DEFAULT_SIZE
from wakeboard.models.store import Store

MOST_CARDS = 100


@tool(scope=Scope.AGENTS_READ, offered=seated, read_only=True)
async def board_read(
    store: Store,
    caller: Caller,
    *,
    card_id: Annotated[str | None, about("Read this one card in full.")] = None,
    status: CardStatus | None = None,
    owner: Annotated[str | None, about("An assignee's name.")] = None,
    search: Annotated[str | None, about("Words in a card or its comments.")] = None,
    label: str | None = None,
    parent_id: str | None = None,
    limit: Annotated[int | None, about(f"{DEFAULT_SIZE} by default, {MOST_CARDS} at most.")] = None,
    after: str | None = None,
    before: Annotated[str | None, about("With card_id: for older comments.")] = None,
    attachment_id: Annotated[
        str | None, about("See this image, read this text, or learn how to save this file.")
    ] = None,
    offset: int | None = None,
) -> object:
    """List or search your board's cards: open ones, then the newest done. Or give card_id for one card with its brief,
    note, blockers, children, attachments and comments.
    """
    if attachment_id:
        return await read_attachment(store, caller, attachment_id, offset or 0)
    if card_id:
        return await read_card(store, caller, card_id, before or None)
    board = await find_board(store, caller, None)
    if board is None:
        raise no_board(caller)
    if limit is not None and not 1 <= limit <= MOST_CARDS:
        raise BadInput(f"The limit is 1 to {MOST_CARDS}, not {limit}. Use `after` for more.")
    page = await list_cards(
        store,
        board,
        status=[status] if status else None,
        assignee=owner or None,
        search=search or None,
        label=label or None,
        parent_id=parent_id or None,
        newest_done_first=True,
        first=limit,
        after=after or None,
    )
    cards = [card_line(card) for card in page.nodes]
    answer: dict[str, Any] = {"board_id": board.id, "you": caller.name, "cards": cards}
    if page.has_next_page:
        answer |= {"after": page.end_cursor, "more": "There are more cards. Repeat this call with this `after`."}
    return answer
