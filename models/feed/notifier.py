import asyncio


class Notifier:
    """A condition variable without a lock. Cheaper than an asyncio.Event when thousands wait."""

    __slots__ = ("_loop", "_prune_at", "_waiting")

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._waiting: list[asyncio.Future[None]] = []
        self._prune_at = 64

    def wait(self) -> asyncio.Future[None]:
        if len(self._waiting) >= self._prune_at:  # On a quiet board, cancelled waiters would pile up.
            self._waiting = [waiter for waiter in self._waiting if not waiter.done()]
            self._prune_at = 64 + 2 * len(self._waiting)
        waiter = self._loop.create_future()
        self._waiting.append(waiter)
        return waiter

    def notify_all(self) -> None:
        waiting, self._waiting = self._waiting, []
        for waiter in waiting:
            if not waiter.done():
                waiter.set_result(None)
