"""A cap on how fast each caller may send requests."""

from time import monotonic

from cachetools import LRUCache

from wakeboard.models.errors import Problem


class RateLimited(Problem):
    code = "RATE_LIMITED"


class Bucket:
    """Allows `per_second` on average, and a second's worth at once."""

    __slots__ = ("_at", "_left", "_per_second")

    def __init__(self, per_second: int, now: float) -> None:
        self._per_second = per_second
        self._left: float = per_second
        self._at = now

    def take(self, now: float) -> bool:
        self._left = min(self._per_second, self._left + (now - self._at) * self._per_second)
        self._at = now
        if self._left < 1:
            return False
        self._left -= 1
        return True


class RateLimiter:
    """Counts within one process."""

    def __init__(self, per_second: int) -> None:
        self._per_second = per_second
        self._buckets: LRUCache[str, Bucket] = LRUCache(10_000)

    def admit(self, caller_id: str, now: float | None = None) -> None:
        """Raises RateLimited if the caller has used up its allowance."""
        now = monotonic() if now is None else now
        try:
            bucket = self._buckets[caller_id]
        except KeyError:
            bucket = self._buckets[caller_id] = Bucket(self._per_second, now)
        if not bucket.take(now):
            raise RateLimited(f"A caller may make {self._per_second} requests a second. Try again in a second.")
