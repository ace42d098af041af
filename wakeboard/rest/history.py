"""The routes of a board's and a card's events."""

from msgspec import UNSET

from wakeboard.models.history import queries
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.event import EventKind
from wakeboard.models.store import Store
from wakeboard.rest import views, wire
from wakeboard.rest.boards import board_at, card_at
from wakeboard.rest.declare import route


async def list_events(store: Store, caller: Caller, ref: str, query: wire.EventFilter) -> wire.Page[wire.Event]:
    """List a board's history, oldest first."""
    board = await board_at(store, caller, ref)
    kinds = None if query.kind is UNSET else [EventKind(query.kind.upper())]
    filters = query.given("actor", "since", "until")
    return views.page(await queries.list_events(store, board, kinds=kinds, **filters, **query.page), views.event)


async def list_card_events(
    store: Store, caller: Caller, ref: str, card_id: str, query: wire.Paging
) -> wire.Page[wire.Event]:
    """List a card's history, oldest first."""
    card = await card_at(store, caller, ref, card_id)
    return views.page(await queries.card_history(store, caller, card, **query.page), views.event)


ROUTES = [
    route("GET", "/v1/boards/{ref}/events", list_events),
    route("GET", "/v1/boards/{ref}/cards/{card_id}/events", list_card_events),
]
