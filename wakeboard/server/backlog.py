"""Counts the bytes that subscribers' connections have not been able to send, for each caller and in all."""

from collections import Counter
from collections.abc import Hashable
from typing import Generic, TypeVar

from wakeboard.models.feed.notifier import Notifier

MEGABYTE = 1024 * 1024
# At this, a caller's subscriptions pause until it is down to half.
BYTES_A_CALLER = 64 * MEGABYTE
# Past this, connections are cut. Pausing everyone would let a few callers stop all the others.
BYTES_IN_ALL = 192 * MEGABYTE

C = TypeVar("C", bound=Hashable)


class SendBacklog(Generic[C]):
    def __init__(self) -> None:
        # Each notifier fires when its entry is removed. Connections are in the order in which they became blocked.
        self.blocked: dict[C, tuple[Notifier, str | None, int]] = {}
        self.paused_callers: dict[str | None, Notifier] = {}
        self._by_caller: Counter[str | None] = Counter()
        self._total = 0

    def add(self, connection: C, caller_id: str | None, size: int) -> None:
        """The connection's socket has no room, and this many bytes are held until it has."""
        self.blocked[connection] = Notifier(), caller_id, size
        self._by_caller[caller_id] += size
        self._total += size
        if self._by_caller[caller_id] >= BYTES_A_CALLER:
            self.paused_callers.setdefault(caller_id, Notifier())

    def remove(self, connection: C) -> None:
        if connection in self.blocked:
            unblocked, caller_id, size = self.blocked.pop(connection)
            unblocked.notify_all()
            self._total -= size
            self._by_caller[caller_id] -= size
            if caller_id in self.paused_callers and self._by_caller[caller_id] <= BYTES_A_CALLER // 2:
                self.paused_callers.pop(caller_id).notify_all()
            if not self._by_caller[caller_id]:
                del self._by_caller[caller_id]

    def notifier_for(self, connection: C, caller_id: str | None) -> Notifier | None:
        """What to wait for before writing to the connection. None if there is room."""
        return self.blocked[connection][0] if connection in self.blocked else self.paused_callers.get(caller_id)

    def next_to_cut(self) -> C | None:
        """While too much is held in all: the longest blocked connection of the caller that holds most."""
        if self._total <= BYTES_IN_ALL:
            return None
        [(largest, _)] = self._by_caller.most_common(1)
        return next(connection for connection, (_, caller_id, _) in self.blocked.items() if caller_id == largest)
