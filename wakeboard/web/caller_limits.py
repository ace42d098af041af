"""Each caller's share of a process: how much of its work runs at once, and how much memory its requests hold.

A rate alone cannot keep one caller from starving the rest, since a request may cost a microsecond or a second. So a
caller's requests wait their turn behind one another, and never behind another caller's backlog.
"""

from __future__ import annotations

import asyncio
import sys
from collections import deque
from typing import Self

from wakeboard.web.quotas import Quota
from wakeboard.web.rates import RateLimited, RateLimiter

# Work is counted in rows of a page. A write costs least, since those that run together share one commit.
MOST_WORK = 20_000
WRITE = 80
READ = 500

MOST_BYTES = 128 * 1024 * 1024
# What any request holds, so that a caller can have about 4,000 in progress.
_REQUEST_BYTES = 32 * 1024
# Subscriptions have a quota of their own, so each counts for little more than its size.
_SUBSCRIPTION_BYTES = 256


class Share:
    """The memory and the work that one caller's requests hold now, and the requests that wait their turn."""

    __slots__ = ("held", "waiting", "working")

    def __init__(self) -> None:
        self.held = 0
        self.working = 0
        self.waiting: deque[tuple[asyncio.Future[None], Reservation, int]] = deque()


class CallerLimits:
    """Give the same one to every interface, so that a caller has one allowance."""

    def __init__(self, per_second: int, connections: int = sys.maxsize) -> None:
        self.rates = RateLimiter(per_second)
        self.streams = Quota("WebSockets and event streams", connections)
        self.subscriptions = Quota("subscriptions", connections)
        self.in_use: dict[str, Share] = {}


class Reservation:
    """One request's part of its caller's share. It counts from `admit` until `leave`, which its `with` block calls."""

    __slots__ = ("_caller_id", "_held", "_limits", "_share", "_work")

    def __init__(self, caller_limits: CallerLimits) -> None:
        self._limits = caller_limits
        self._held = self._work = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    def admit(self, caller_id: str) -> None:
        """Raises RateLimited if the caller sends too fast, or has too much in progress."""
        self._limits.rates.admit(caller_id)
        in_use = self._limits.in_use
        self._caller_id = caller_id
        self._share = in_use.get(caller_id) or in_use.setdefault(caller_id, Share())
        self.reserve(_REQUEST_BYTES)

    def leave(self) -> None:
        if self._held:
            self._end_turn()
            self._share.held -= self._held
            self._held = 0
            if not self._share.held:
                del self._limits.in_use[self._caller_id]

    def become_subscription(self) -> None:
        """From here on only the request's own bytes count, since a subscription holds its document and variables."""
        self._hold(_SUBSCRIPTION_BYTES - _REQUEST_BYTES)

    def reserve(self, size: int) -> None:
        """For bytes that are yet to be taken in. Raises RateLimited if the caller has no room for them."""
        if self._share.held + size > MOST_BYTES:
            raise RateLimited(
                "This caller has too many requests in progress, or answers that it has not read. Try again in a second."
            )
        self._hold(size)

    def answer(self, size: int) -> None:
        """The work is over, and its answer is held until the client has taken it. It is too late to refuse that."""
        if self._held:
            self._end_turn()
            self._hold(size)

    async def take_turn(self, work: int) -> None:
        """Wait until the caller's earlier work has made room. A call that waits for another agent takes no turn."""
        share = self._share
        work = min(work, MOST_WORK // 2)  # No one request holds up all the others.
        if share.working < MOST_WORK:
            self._begin(work)
            return
        turn = asyncio.get_running_loop().create_future()
        share.waiting.append((turn, self, work))
        await turn
        self.reserve(0)  # Unread answers may have piled up meanwhile.

    def _end_turn(self) -> None:
        share = self._share
        share.working -= self._work
        self._work = 0
        while share.waiting and share.working < MOST_WORK:
            turn, reservation, work = share.waiting.popleft()
            if not turn.cancelled():
                reservation._begin(work)
                turn.set_result(None)

    def _hold(self, size: int) -> None:
        self._held += size
        self._share.held += size

    def _begin(self, work: int) -> None:
        self._work = work
        self._share.working += work
