import asyncio
import secrets

from msgspec.structs import replace

from wakeboard.models.events.recording import record
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.event import EventKind
from wakeboard.models.storage.querysets import fetch
from wakeboard.models.storage.rows import Record
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


async def start_new_era(store: Store) -> None:
    """Call this after restoring a backup.

    It invalidates the cursors that were issued after the backup was made, whose event numbers will be used again.
    """
    era = secrets.token_hex(4)

    def turn(board_id: str) -> asyncio.Future[None]:
        def rule(uow: UnitOfWork) -> None:
            board = uow.put(replace(uow.board(board_id), era=era))
            if board.opened:
                record(uow, board_id, EventKind.BOARD_CHANGED, reason="restored")

        return store.write(SYSTEM, board_id, rule)

    boards = await fetch(store.read.select, Record, Board.model.all().values("id"))
    await asyncio.gather(*[turn(board.id) for board in boards])
