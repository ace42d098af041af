"""Encoded results that may serve more than one request. Each field says whether it may be in one: see `hints.Cache`."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from cachetools import LRUCache

from wakeboard.models.feed.notifier import Notifier

Text = TypeVar("Text", str, bytes)
Value = TypeVar("Value")


@dataclass(slots=True)
class CachedResult(Generic[Text]):
    # A board's version, or for an event the moment at which its rendering began.
    stamp: int
    size: int
    # None while it is being made, and for good if its maker failed or left.
    text: Text | None = None
    # Wakes those who wait for it when it is settled, and is None from then on.
    pending: Notifier | None = field(default_factory=Notifier)


class ResultCache(Generic[Text]):
    """The most recently used results that fit in so many bytes. Requests that miss together wait for one maker."""

    def __init__(self, max_bytes: int) -> None:
        self._results: LRUCache[Hashable, CachedResult[Text]] = LRUCache(max_bytes, lambda result: result.size)
        self.get: Callable[[Hashable], CachedResult[Text] | None] = self._results.get

    def promise(self, key: Hashable, key_bytes: int, stamp: int) -> CachedResult[Text]:
        """Replaces what is cached under the key. The maker sets its text if it can, and must settle it either way."""
        return store_if_small(self._results, key, CachedResult(stamp, size=1500 + key_bytes))

    def settle(self, key: Hashable, result: CachedResult[Text]) -> None:
        if result.pending:
            result.pending.notify_all()
        result.pending = None
        if self._results.get(key) is result:
            del self._results[key]
            if result.text is not None:
                result.size += result.text.__sizeof__()
                store_if_small(self._results, key, result)


def store_if_small(cache: LRUCache[Hashable, Value], key: Hashable, value: Value) -> Value:
    """One huge value must not push out all the others. Returns the value either way."""
    if cache.getsizeof(value) <= cache.maxsize // 4:
        cache[key] = value
    return value
