"""Caps on what stays open: WebSockets, event streams and the subscriptions on them."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from wakeboard.models.errors import Unavailable
from wakeboard.web.rates import RateLimited


class Quota:
    """Less than the process's connections, so that requests find room. Less again for a caller, so that others do."""

    def __init__(self, things: str, connections: int) -> None:
        self._open = 0
        self._things = things
        self._most = connections * 5 // 6
        self._most_each = connections * 2 // 3
        self._by_caller: Counter[str] = Counter()

    def __len__(self) -> int:
        return self._open

    @contextmanager
    def one_for(self, caller_id: str) -> Iterator[None]:
        if self._by_caller[caller_id] >= self._most_each:
            raise RateLimited(f"A caller may have {self._most_each} {self._things} open. Close some, then try again.")
        if self._open >= self._most:
            raise Unavailable(f"The server is full: it has {self._most} {self._things} open. Try again shortly.")
        self._open += 1
        self._by_caller[caller_id] += 1
        try:
            yield
        finally:
            self._open -= 1
            self._by_caller[caller_id] -= 1
            if not self._by_caller[caller_id]:
                del self._by_caller[caller_id]
