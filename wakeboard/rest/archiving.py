"""The routes that archive cards and boards, and undo it."""

from wakeboard.models.archiving import commands
from wakeboard.models.records.caller import Caller
from wakeboard.models.store import Store
from wakeboard.rest import views, wire
from wakeboard.rest.declare import route


async def archive_card(store: Store, caller: Caller, ref: str, card_id: str) -> wire.Card:
    """Take a done card out of its board's lists and counts."""
    return views.card(await commands.archive_card(store, caller, board=ref, card_id=card_id))


async def unarchive_card(store: Store, caller: Caller, ref: str, card_id: str) -> wire.Card:
    """Put an archived card back among the done ones."""
    return views.card(await commands.unarchive_card(store, caller, board=ref, card_id=card_id))


async def archive_cards(store: Store, caller: Caller, ref: str, body: wire.OldCards) -> wire.Batch:
    """Archive up to 500 of a board's old done cards."""
    batch = await commands.archive_cards(store, caller, board=ref, done_before=body.done_before)
    return wire.Batch(batch.count, batch.has_more)


async def unarchive_cards(store: Store, caller: Caller, ref: str, body: wire.ArchivedCards) -> wire.Batch:
    """Bring back up to 500 of the cards that were archived since some time."""
    batch = await commands.unarchive_cards(store, caller, board=ref, archived_since=body.archived_since)
    return wire.Batch(batch.count, batch.has_more)


async def archive_board(store: Store, caller: Caller, ref: str) -> wire.Board:
    """Take an idle board out of the list of boards. It starts nothing until it is back."""
    return views.board(await commands.archive_board(store, caller, board=ref))


async def unarchive_board(store: Store, caller: Caller, ref: str) -> wire.Board:
    """Bring an archived board back as it was."""
    return views.board(await commands.unarchive_board(store, caller, board=ref))


ROUTES = [
    route("POST", "/v1/boards/{ref}/cards/{card_id}/archive", archive_card),
    route("POST", "/v1/boards/{ref}/cards/{card_id}/unarchive", unarchive_card),
    route("POST", "/v1/boards/{ref}/archive_cards", archive_cards),
    route("POST", "/v1/boards/{ref}/unarchive_cards", unarchive_cards),
    route("POST", "/v1/boards/{ref}/archive", archive_board),
    route("POST", "/v1/boards/{ref}/unarchive", unarchive_board),
]
