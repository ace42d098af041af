from wakeboard.models.boards.refs import board_id_for, reaches
from wakeboard.models.boards.rules import open_board
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import SYSTEM, Caller, Scope, Tool
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.where import Where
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
    store: Store, caller: Caller, *, first: int | None = None, after: str | None = None
) -> Page[Board]:
    """The boards that are in use, and those on which any agent is seated."""
    require_reader(caller)
    size = page_size(first)
    where = Where().add("b.organization_id = {0}", caller.organization_id)
    where.add("b.id > {0}", read_position(after, "boards", ""))
    where.add("b.id = {0}", None if caller.is_key else caller.home_board or "")
    sql = f"""SELECT b.* FROM boards b JOIN agents a ON a.id = b.owner_id
              WHERE {where} AND (b.opened OR a.board OR a.ceo) ORDER BY b.id LIMIT {where.bind(size + 1)}"""
    boards = await store.read.select(Board, sql, *where.arguments)
    return page_of(boards, size, after, lambda board: make_cursor("boards", board.id))
