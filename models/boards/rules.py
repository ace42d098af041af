"""Changes to the board's own row."""

from datetime import datetime
from typing import Any

from msgspec.structs import replace

from wakeboard.models.events.recording import differences, record
from wakeboard.models.records.board import Board
from wakeboard.models.records.event import EVERYONE, EventKind
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.storage.rows import Row
from wakeboard.models.unit_of_work import UnitOfWork

MOST_WAKES = 1_000
MOST_CARDS = 100_000


class SweepRequest(Row, frozen=True):
    """Says why a board needs a sweep now, to the end of this transaction. Only the board's `sweep_at` is stored."""

    board_id: str
    agent: str | None


def sweep_by(uow: UnitOfWork, board_id: str, moment: datetime, *, only_for: str | None = None) -> None:
    """Have the clock look at the board no later than this. `only_for` names the one agent that may have work due."""
    if moment <= uow.now:
        uow.append(SweepRequest(board_id, only_for))
    board = uow.board(board_id)
    if board.sweep_at is None or moment < board.sweep_at:
        uow.put(replace(board, sweep_at=moment))


def open_board(uow: UnitOfWork, board_id: str) -> tuple[Board, bool]:
    """Returns the board, and whether this was its first use."""
    board = uow.board(board_id)
    return (board, False) if board.opened else (uow.put(replace(board, opened=True, created_at=uow.now)), True)


def configure(
    uow: UnitOfWork, board_id: str, paused: bool | None, max_wakes: int | None, max_cards: int | None = None
) -> Board:
    if max_wakes is not None and not 1 <= max_wakes <= MOST_WAKES:
        raise InvalidInput(f"The wake limit must be from 1 to {MOST_WAKES:,}.", "max_wakes")
    if max_cards is not None and not 1 <= max_cards <= MOST_CARDS:
        raise InvalidInput(f"The card limit must be from 1 to {MOST_CARDS:,}.", "max_cards")
    before, _ = open_board(uow, board_id)
    settings: dict[str, Any] = {"paused": paused, "max_wakes": max_wakes, "max_cards": max_cards}
    after = replace(before, **{name: value for name, value in settings.items() if value is not None})
    if changes := differences(before, after, settings):
        uow.put(after)
        record(uow, board_id, EventKind.BOARD_CHANGED, reason="configured", changes=changes, affects=(EVERYONE,))
        sweep_by(uow, board_id, uow.now)
    return uow.board(board_id)
