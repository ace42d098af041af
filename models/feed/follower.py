"""Follows boards' events. A subscriber is only a cursor, so a slow one costs nothing and delays nobody."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import ExitStack, contextmanager

import msgspec

from wakeboard.models.errors import Unavailable
from wakeboard.models.feed.bus import Bus
from wakeboard.models.feed.notifier import Notifier
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.events import EVENTS_AFTER
from wakeboard.models.records.board import Board
from wakeboard.models.records.event import REDACTED, Event
from wakeboard.models.storage.reader import Reader

_RECENT = 512
# An event can hold two whole briefs, so it stays in memory for only one to two of these periods.
_CACHE_SECONDS = 1.0
# A follower may stop after one event and start again later, so its batches begin small and double.
_FIRST_BATCH = 4
_LARGEST_BATCH = 100
# A batch can take megabytes, so only this many different ones of a board are being read from PostgreSQL at a time.
_LOADS_AT_ONCE = 4
_RETRY_SECONDS = 0.5
_decode = msgspec.json.Decoder(list[Event]).decode


class _Tail:
    """The newest events of a board, shared by its subscribers in this process."""

    def __init__(self, board: Board, read: Reader) -> None:
        self.head = board.last_event
        self.followers = 0
        self.advanced = Notifier()
        self.cleanup = ExitStack()
        self._board_id = board.id
        self._read = read
        self._recent: list[Event] = []
        self._loading: dict[tuple[int, int], asyncio.Task[list[Event]]] = {}
        self._load_turn = asyncio.Semaphore(_LOADS_AT_ONCE)
        self._forgetting = False

    def receive(self, message: bytes) -> None:
        if message:
            self.offer(_decode(message))
        else:
            self._read.all(BOARD(self._board_id)).add_done_callback(self._compare)

    def offer(self, events: list[Event]) -> None:
        if events[-1].number <= self.head:
            return
        if any(event.reason == REDACTED for event in events):
            self._advance(events[-1].number, [])  # Those in memory may hold the text.
        elif events[0].number == self.head + 1:
            self._advance(events[-1].number, (self._recent + events)[-_RECENT:])
        else:
            self._advance(events[-1].number, events[-_RECENT:])  # Followers read the gap from PostgreSQL.

    def catch_up(self, board: Board) -> None:
        """An event that has not been heard of yet may be a redaction of those in memory."""
        if board.last_event > self.head:
            self._advance(board.last_event, [])

    def after(self, number: int, size: int) -> list[Event]:
        """The next events, or nothing if they are no longer in memory."""
        start = len(self._recent) - (self.head - number)
        return self._recent[start : start + size] if start >= 0 else []

    async def load(self, number: int, size: int) -> list[Event]:
        """The next events, from PostgreSQL. Followers that are at the same place share the read."""
        if (number, size) not in self._loading:
            task = self._loading[number, size] = asyncio.create_task(self._load(number, size))
            # If it fails after all its followers have left, asyncio would log that nobody has seen the error.
            task.add_done_callback(lambda _: task.cancelled() or task.exception())
        return await asyncio.shield(self._loading[number, size])

    async def _load(self, number: int, size: int) -> list[Event]:
        try:
            async with self._load_turn:
                return await self._read.all(EVENTS_AFTER(self._board_id, number, size))
        finally:
            del self._loading[number, size]

    def _compare(self, lookup: asyncio.Future[list[Board]]) -> None:
        # After a failure, the next backstop asks again.
        if not lookup.exception() and lookup.result()[0].last_event > self.head:
            self._advance(lookup.result()[0].last_event, [])

    def _advance(self, head: int, recent: list[Event]) -> None:
        self.head, self._recent = head, recent
        self._forget_later()
        self.advanced.notify_all()

    def _forget_later(self) -> None:
        if self._recent and not self._forgetting:
            self._forgetting = True
            asyncio.get_running_loop().call_later(_CACHE_SECONDS, self._forget, self.head)

    def _forget(self, through: int) -> None:
        self._recent = [event for event in self._recent if event.number > through]
        self._forgetting = False
        self._forget_later()


class Feed:
    def __init__(self, bus: Bus, read: Reader) -> None:
        self._bus = bus
        self._read = read
        self._tails: dict[str, _Tail] = {}

    def publish(self, events: list[Event]) -> None:
        by_board: dict[str, list[Event]] = {}
        for event in events:
            by_board.setdefault(event.board_id, []).append(event)
        for board_id, batch in by_board.items():
            if tail := self._tails.get(board_id):
                tail.offer(batch)
            # Other servers are sent only the end of a big change, and read the rest from PostgreSQL.
            self._bus.send(board_id, msgspec.json.encode(batch[-_RECENT:]))

    def catch_up(self, board: Board) -> None:
        """Call this with a board that has just been read, before following it on anyone's behalf."""
        if tail := self._tails.get(board.id):
            tail.catch_up(board)

    async def follow(
        self, board: Board, after: int, wanted: Callable[[Event], bool] | None = None
    ) -> AsyncGenerator[list[Event], None]:
        """Every wanted event past `after`, once and in order, in batches. Close it with `aclosing`."""
        size = _FIRST_BATCH
        with self._joined(board) as tail:
            while True:
                while after >= tail.head:
                    await tail.advanced.wait()
                try:
                    batch = list(tail.after(after, size) or await tail.load(after, size))
                except Unavailable:
                    await asyncio.sleep(_RETRY_SECONDS)
                    continue
                after, size = batch[-1].number, min(_LARGEST_BATCH, 2 * size)
                if wanted:
                    batch[:] = filter(wanted, batch)
                if batch:
                    yield batch
                batch.clear()  # So that a follower which waits for the next event holds none.

    @contextmanager
    def _joined(self, board: Board) -> Iterator[_Tail]:
        tail = self._tails.get(board.id)
        if tail is None:
            tail = self._tails[board.id] = _Tail(board, self._read)
            tail.cleanup.enter_context(self._bus.listening(board.id, tail.receive))
        tail.catch_up(board)
        tail.receive(b"")  # The board may have moved on since the subscriber read it.
        tail.followers += 1
        try:
            yield tail
        finally:
            tail.followers -= 1
            if not tail.followers:
                del self._tails[board.id]
                tail.cleanup.close()
