from tortoise.expressions import Q

from wakeboard.models.boards.refs import board_id_for, reaches
from wakeboard.models.boards.rules import open_board
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.archive import ArchiveFilter
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import SYSTEM, Caller, Scope, Tool
from wakeboard.models.storage.paging import Page
from wakeboard.models.storage.querysets import fetch_page
from wakeboard.models.store import Store


def require_reader(caller: Caller) -> None:
    caller.require(Scope.AGENTS_READ, Tool.BOARD_READ)


async def find_board(store: Store, caller: Caller, ref: str | None) -> Board | None:
    require_reader(caller)
    board_id = board_id_for(caller, ref)
    boards = await store.read.all(BOARD(board_id)) if board_id else ()
    if not boards or not reaches(caller, boards[0].organization_id, boards[0].id):
        return None
    (board,) = boards
    if not board.opened:
        board, _ = await store.write(SYSTEM, board.id, lambda uow: open_board(uow, boards[0].id))
    return board


async def list_boards(
    store: Store,
    caller: Caller,
    *,
    archived: ArchiveFilter | None = None,
    first: int | None = None,
    after: str | None = None,
) -> Page[Board]:
    """The boards that are in use, and those on which any agent is seated."""
    require_reader(caller)
    in_use = Q(opened=True) | Q(owner__board=True) | Q(owner__ceo=True)
    boards = Board.model.filter(in_use, organization_id=caller.organization_id)
    if archived is not ArchiveFilter.INCLUDE:
        boards = boards.filter(archived_at__isnull=archived is not ArchiveFilter.ONLY)
    if not caller.is_key:
        boards = boards.filter(id=caller.home_board or "")
    return await fetch_page(store.read.select, Board, boards, "boards", first, after)
