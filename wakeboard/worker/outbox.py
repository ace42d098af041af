"""One run's output that the server does not have yet. Like the server, it keeps the start and the end of a flood."""

import asyncio
from collections import deque

import msgspec

from wakeboard.client.output import ENTRY_CHARACTERS, TOOL_CHARACTERS, Append, NewEntry, OutputKind

# In characters, and no less than the server keeps.
KEPT_AT_START = 5_000_000
KEPT_AT_END = 5_000_000
_KEPT_WHEN_CROWDED = 100_000
_ENTRY_OVERHEAD = 64


class Outbox:
    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self.size = 0  # Of the entries that wait.
        self.all_sent = asyncio.Event()
        self.all_sent.set()
        self._start: deque[NewEntry] = deque()
        self._end: deque[NewEntry] = deque()
        self._room_at_start = KEPT_AT_START
        self._size_of_end = 0
        self._taken = 0
        self._dropped = 0  # They lie between the start and the end.

    def add(self, entry: NewEntry, *, crowded: bool = False) -> None:
        """`crowded` says that the worker holds too much for all its runs together, so this one keeps little more."""
        self.all_sent.clear()
        if crowded:
            self._room_at_start = min(self._room_at_start, _KEPT_WHEN_CROWDED - self.size)
        tool = entry.tool and entry.tool[:TOOL_CHARACTERS]
        for start in range(0, len(entry.text) or 1, ENTRY_CHARACTERS):
            self._put(NewEntry(entry.kind, entry.text[start : start + ENTRY_CHARACTERS], tool))
        while self._size_of_end - ENTRY_CHARACTERS > (_KEPT_WHEN_CROWDED if crowded else KEPT_AT_END):
            self._pop(self._end)
            self._dropped += 1

    def take(self, most_entries: int, most_bytes: int) -> tuple[Append, int]:
        """The next entries, which are at least one, and their size as JSON."""
        if not self._start:
            self._taken, self._dropped = self._taken + self._dropped, 0
        queue, offset, size = self._start or self._end, self._taken, 0
        entries: list[NewEntry] = []
        while queue and len(entries) < most_entries and size < most_bytes:
            entries.append(self._pop(queue))
            size += len(msgspec.json.encode(entries[-1]))
        self._taken += len(entries)
        return Append(self.session_id, offset, entries), size

    def _put(self, entry: NewEntry) -> None:
        queue, size = self._start if self._room_at_start > 0 else self._end, _size_of(entry)
        # A program's lines share an entry while they wait, which spares the server a row for each.
        if queue and queue[-1].kind is entry.kind is OutputKind.PROGRAM and _fit_together(queue[-1], entry):
            queue[-1], size = NewEntry(entry.kind, queue[-1].text + entry.text), len(entry.text)
        else:
            queue.append(entry)
        self.size += size
        if queue is self._start:
            self._room_at_start -= size
        else:
            self._size_of_end += size

    def _pop(self, queue: deque[NewEntry]) -> NewEntry:
        entry = queue.popleft()
        self.size -= _size_of(entry)
        if queue is self._end:
            self._size_of_end -= _size_of(entry)
        return entry


def _size_of(entry: NewEntry) -> int:
    return len(entry.text) + _ENTRY_OVERHEAD


def _fit_together(first: NewEntry, second: NewEntry) -> bool:
    return len(first.text) + len(second.text) <= ENTRY_CHARACTERS
