"""Encoded JSON that may serve more than one request. Each field says whether it may be in it: see `hints.Cache`."""

from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar

from cachetools import LRUCache
from msgspec import Raw

from wakeboard.models.feed.notifier import Notifier

Value = TypeVar("Value")

EncodedRows = dict[int, Raw]
"""The JSON of each row of a page, by the row's version."""

_ENTRY_BYTES = 1_500
_ROW_BYTES = 250


@dataclass(slots=True)
class _Answer:
    version: int
    size: int
    # Wakes those who wait for it when its maker has finished, and is None from then on.
    pending: Notifier | None
    # None while it is being made, and for good if its maker failed or left.
    text: Raw | None = None


@dataclass(slots=True)
class _Page:
    rows: EncodedRows
    size: int


class AnswerCache:
    """The most recently used JSON that fits in so many bytes.

    It holds whole answers about a board, which last until the board's next event, and the rows of pages, from which
    the next answer is put together.
    """

    def __init__(self, max_bytes: int) -> None:
        self._entries: LRUCache[Hashable, Any] = LRUCache(max_bytes, attrgetter("size"))

    async def answer(
        self, key: Hashable, key_bytes: int, version: int, make: Callable[[], Awaitable[Any]]
    ) -> tuple[Any, bool]:
        """The answer, and whether this call made it. What `make` returns is kept if it is Raw.

        Requests that miss together wait for one maker.
        """
        found: _Answer | None = self._entries.get(key)
        if found and found.version == version:
            if found.pending:
                await found.pending.wait()
            if found.text is not None:
                return found.text, False
        finished = Notifier()
        answer = store_if_small(self._entries, key, _Answer(version, _ENTRY_BYTES + key_bytes, finished))
        try:
            value = await make()
            if isinstance(value, Raw):
                answer.text = value
            return value, True
        finally:
            answer.pending = None
            finished.notify_all()
            if self._entries.get(key) is answer:
                del self._entries[key]
                if answer.text is not None:
                    answer.size += len(answer.text)
                    store_if_small(self._entries, key, answer)

    def rows(self, key: Hashable) -> EncodedRows:
        found: _Page | None = self._entries.get(key)
        return found.rows if found else {}

    def keep_rows(self, key: Hashable, rows: EncodedRows) -> None:
        size = _ENTRY_BYTES + _ROW_BYTES * len(rows) + sum(map(len, rows.values()))
        store_if_small(self._entries, key, _Page(rows, size))


def store_if_small(cache: LRUCache[Hashable, Any], key: Hashable, value: Value) -> Value:
    """One huge value must not push out all the others. Returns the value either way."""
    if cache.getsizeof(value) <= cache.maxsize // 4:
        cache[key] = value
    return value
