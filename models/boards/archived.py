"""A board entering and leaving the archive. `archiving/` says when it may enter."""

from msgspec.structs import replace

from wakeboard.models.boards.rules import open_board, sweep_by
from wakeboard.models.events.recording import differences, record
from wakeboard.models.feed import topics
from wakeboard.models.records.board import Board
from wakeboard.models.records.event import EVERYONE, EventKind
from wakeboard.models.unit_of_work import UnitOfWork


def set_archived(uow: UnitOfWork, board_id: str, archived: bool) -> Board:
    board, _ = open_board(uow, board_id)
    if board.archived is archived:
        return board
    return _save(uow, replace(board, archived_at=uow.now if archived else None))


def bring_back_paused(uow: UnitOfWork, board_id: str) -> None:
    """For an archived board that is given work, which must not wait where nobody looks.

    It is paused, so that one new card does not start every card and schedule that was put away with the board.
    """
    _save(uow, replace(uow.board(board_id), archived_at=None, paused=True))


def _save(uow: UnitOfWork, board: Board) -> Board:
    changes = differences(uow.board(board.id), board, ("archived", "paused"))
    uow.put(board)
    reason = "archived" if board.archived else "unarchived"
    record(uow, board.id, EventKind.BOARD_CHANGED, reason=reason, changes=changes, affects=(EVERYONE,))
    uow.signal(topics.needs_of(board.organization_id))
    sweep_by(uow, board.id, uow.now)
    return uow.board(board.id)
