"""Which board a caller means, and whether it may reach it."""

from wakeboard.models import text
from wakeboard.models.ids import board_of
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.caller import Caller
from wakeboard.models.refusals import NoBoard
from wakeboard.models.store import Store


def board_id_for(caller: Caller, ref: str | None) -> str | None:
    """A ref is a board's id or its owner's. Without one, the caller's own."""
    if ref is None:
        return caller.home_board
    return board_of(ref) if ref.startswith("agt_") else ref


def reaches(caller: Caller, organization_id: str, board_id: str) -> bool:
    """A key reaches its organization's boards, and a session only its seat."""
    return organization_id == caller.organization_id and (caller.is_key or board_id == caller.home_board)


def no_board(caller: Caller, ref: str | None = None) -> NoBoard:
    if ref is not None:
        return NoBoard(f"You have no board {text.quoted(ref)}. Give a brd_ id, or the agt_ id of its owner.")
    if caller.is_key:
        return NoBoard("There is no company board, since no agent is the CEO. Name a board, or create a CEO.")
    return NoBoard("This agent is not seated on any board. Go on without one.")


async def writable_board(store: Store, caller: Caller, ref: str | None) -> str:
    board_id = board_id_for(caller, ref)
    if board_id is None:
        raise no_board(caller)
    if board_id == caller.home_board:
        return board_id
    location = await store.locate(BOARD(board_id))
    if location is None or not reaches(caller, *location):
        raise no_board(caller, ref)
    return board_id
