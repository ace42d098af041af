"""Archiving is for keys: an agent must not be able to put its work out of a person's sight."""

from collections.abc import Callable
from datetime import datetime

from wakeboard.models.access.withholding import answers_with
from wakeboard.models.archiving import rules
from wakeboard.models.archiving.rules import Batch
from wakeboard.models.boards.archived import set_archived
from wakeboard.models.boards.refs import writable_board
from wakeboard.models.cards.commands import begin_card_write, write_card
from wakeboard.models.events.timeline import on_calendar
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


@answers_with(Card, "archived_at")
async def archive_card(store: Store, caller: Caller, *, card_id: str | None, board: str | None = None) -> Card:
    return await write_card(store, caller, begin_card_write(caller, card_id, None), rules.archive_card, board=board)


@answers_with(Card, "archived_at")
async def unarchive_card(store: Store, caller: Caller, *, card_id: str | None, board: str | None = None) -> Card:
    return await write_card(store, caller, begin_card_write(caller, card_id, None), rules.unarchive_card, board=board)


async def archive_cards(store: Store, caller: Caller, *, done_before: datetime, board: str | None = None) -> Batch:
    return await _write_batch(store, caller, board, rules.archive_cards, done_before)


async def unarchive_cards(store: Store, caller: Caller, *, archived_since: datetime, board: str | None = None) -> Batch:
    return await _write_batch(store, caller, board, rules.unarchive_cards, archived_since)


@answers_with(Board, "archived_at")
async def archive_board(store: Store, caller: Caller, *, board: str | None = None) -> Board:
    board_id = await _board_id(store, caller, board)
    return await store.write(
        caller,
        board_id,
        lambda uow: rules.archive_board(uow, board_id),
        expects=[rules.UNDER_WAY(board_id)],
        first=True,
    )


@answers_with(Board, "archived_at")
async def unarchive_board(store: Store, caller: Caller, *, board: str | None = None) -> Board:
    board_id = await _board_id(store, caller, board)
    return await store.write(caller, board_id, lambda uow: set_archived(uow, board_id, False))


async def _write_batch(
    store: Store, caller: Caller, ref: str | None, rule: Callable[[UnitOfWork, str, datetime], Batch], moment: datetime
) -> Batch:
    board_id = await _board_id(store, caller, ref)
    return await store.write(caller, board_id, lambda uow: rule(uow, board_id, on_calendar(moment)), first=True)


async def _board_id(store: Store, caller: Caller, ref: str | None) -> str:
    caller.require(Scope.AGENTS_WRITE)
    return await writable_board(store, caller, ref)
