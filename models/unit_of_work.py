"""What a rule works on: the loaded records and their changes, the time, and who is calling."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.event import Event
from wakeboard.models.storage.changes import ChangeSet
from wakeboard.models.tuning import Tuning

Handlers = Mapping[type, Sequence[Callable[["UnitOfWork", Any], None]]]


class UnitOfWork(ChangeSet):
    """It does no I/O, so a test can fill one by hand and run any rule on it."""

    def __init__(self, now: datetime, tuning: Tuning, locked: set[str], handlers: Handlers) -> None:
        super().__init__(now, locked)
        self.tuning = tuning
        self.caller: Caller = SYSTEM
        self._handlers = handlers

    def board(self, board_id: str) -> Board:
        return self._records[Board].get(board_id) or self.require(BOARD(board_id))

    def expect_boards(self, board_ids: Iterable[str]) -> None:
        """Like `expect`, without asking for a board that this transaction has created."""
        self.expect(BOARD(board_id) for board_id in board_ids if board_id not in self._records[Board])

    def events(self) -> list[Event]:
        return [row for row in self.appended if isinstance(row, Event)]

    def follow_up(self, change: object) -> None:
        """Let the higher concepts deal with one of the changes in `follow_ups.py`."""
        for handle in self._handlers[type(change)]:
            handle(self, change)
