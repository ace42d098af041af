"""The routes of boards, cards and comments."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict

from wakeboard.models.board_settings.commands import configure_board, ensure_board
from wakeboard.models.boards import queries as boards
from wakeboard.models.boards.refs import board_id_for, no_board
from wakeboard.models.cards import commands, queries
from wakeboard.models.cards.checks import unknown_card
from wakeboard.models.comments.queries import list_comments
from wakeboard.models.records.archive import ArchiveFilter
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.refusals import UnknownMember
from wakeboard.models.store import Store
from wakeboard.rest import views, wire
from wakeboard.rest.declare import Created, route
from wakeboard.rest.errors import refused


async def create_board(store: Store, caller: Caller, body: wire.NewBoard) -> Created[wire.Board]:
    """Get an agent's board, creating it if this is its first use."""
    try:
        board, created = await ensure_board(store, caller, agent_id=body.agent_id)
    except UnknownMember as refusal:
        raise refused(404, refusal, "agent_id") from None
    return Created(views.board(board), created)


async def list_boards(store: Store, caller: Caller, query: wire.BoardFilter) -> wire.Page[wire.Board]:
    """List the boards that the caller can reach, oldest first."""
    archived = ArchiveFilter(query.archived.upper())
    return views.page(await boards.list_boards(store, caller, archived=archived, **query.page), views.board)


async def edit_board(store: Store, caller: Caller, ref: str, body: wire.BoardEdit) -> wire.Board:
    """Pause or resume a board, or change its limits."""
    return views.board(await configure_board(store, caller, board=ref, **_given(body)))


async def get_board(store: Store, caller: Caller, ref: str) -> wire.Board:
    """Get a board, with a count for each column."""
    return views.board(await board_at(store, caller, ref))


async def list_cards(store: Store, caller: Caller, ref: str, query: wire.CardFilter) -> wire.Page[wire.Card]:
    """List a board's cards in column order."""
    status = None if query.status is UNSET else [CardStatus(query.status.upper())]
    archived = None if query.archived is UNSET else ArchiveFilter(query.archived.upper())
    filters = query.given("assignee", "label", "search")
    board = await board_at(store, caller, ref)
    return views.page(
        await queries.list_cards(store, board, status=status, archived=archived, **filters, **query.page), views.card
    )


async def list_agent_cards(store: Store, caller: Caller, id: str, query: wire.CardFilter) -> wire.Page[wire.Card]:
    """List the cards of the board that an agent owns."""
    return await list_cards(store, caller, id, query)


async def create_card(store: Store, caller: Caller, ref: str, body: wire.NewCard) -> Created[wire.Card]:
    """Add a card. If it has an assignee and no open blocker, that agent is started."""
    card, created = await commands.create_card(store, caller, board=ref, **_given(body))
    return Created(views.card(await queries.with_its_wake(store, caller, card)), created)


async def get_card(store: Store, caller: Caller, ref: str, card_id: str) -> wire.Card:
    """Get a card."""
    return views.card(await card_at(store, caller, ref, card_id))


async def edit_card(store: Store, caller: Caller, ref: str, card_id: str, body: wire.CardEdit) -> wire.Card:
    """Edit a card as its operator, which outranks the claim guards."""
    card = await commands.edit_card(store, caller, board=ref, card_id=card_id, **_given(body))
    return views.card(await queries.with_its_wake(store, caller, card))


async def list_card_comments(
    store: Store, caller: Caller, ref: str, card_id: str, query: wire.Paging
) -> wire.Page[wire.Comment]:
    """List a card's comments, oldest first."""
    card = await card_at(store, caller, ref, card_id)
    return views.page(await list_comments(store, caller, card, **query.page), views.comment)


async def create_comment(
    store: Store, caller: Caller, ref: str, card_id: str, body: wire.NewComment
) -> Created[wire.Comment]:
    """Comment on a card. This wakes nobody."""
    return Created(
        views.comment(await commands.comment_on_card(store, caller, board=ref, card_id=card_id, body=body.body))
    )


async def board_at(store: Store, caller: Caller, ref: str) -> Board:
    board = await boards.find_board(store, caller, ref)
    if board is None:
        raise no_board(caller, ref)
    return board


async def card_at(store: Store, caller: Caller, ref: str, card_id: str) -> Card:
    card = await queries.find_card(store, caller, card_id)
    if card is None or card.board_id != board_id_for(caller, ref):
        raise unknown_card(card_id)
    return card


def _given(body: wire.Input) -> dict[str, Any]:
    fields = {name: value for name, value in asdict(body).items() if value is not UNSET}
    if fields.get("status"):
        fields["status"] = CardStatus(fields["status"].upper())
    return fields


ROUTES = [
    route("POST", "/v1/boards", create_board),
    route("GET", "/v1/boards", list_boards),
    route("GET", "/v1/boards/{ref}", get_board),
    route("PATCH", "/v1/boards/{ref}", edit_board),
    route("GET", "/v1/boards/{ref}/cards", list_cards),
    route("POST", "/v1/boards/{ref}/cards", create_card),
    route("GET", "/v1/boards/{ref}/cards/{card_id}", get_card),
    route("PATCH", "/v1/boards/{ref}/cards/{card_id}", edit_card),
    route("GET", "/v1/boards/{ref}/cards/{card_id}/comments", list_card_comments),
    route("POST", "/v1/boards/{ref}/cards/{card_id}/comments", create_comment),
    route("GET", "/v1/agents/{id}/board", list_agent_cards),
]
