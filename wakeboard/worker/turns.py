"""Taking turns at a duty that has one owner at a time, such as sending a webhook or running a landing queue."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, Generic, NoReturn, Protocol, TypeVar

from wakeboard.client import ClientError, Refusal, accepted
from wakeboard.worker.lease import HEARTBEAT_SECONDS, persist

_RELEASE_SECONDS = 3


class _Claimed(Protocol):
    @property
    def lease_seconds(self) -> float: ...


C = TypeVar("C", bound=_Claimed)


class TurnOver(Exception):
    """Another worker has taken over, or an operator has ended the turn."""


class Turn(Generic[C]):
    """A time during which no other worker does the duty. `claimed` is the server's answer to the claim."""

    def __init__(self, claimed: C, holder: str, asked_at: float) -> None:
        self.claimed, self.holder = claimed, holder
        # By the wall clock, which unlike the monotonic one goes on while the machine sleeps.
        self._renewed_at = asked_at

    async def run(self, work: Coroutine[Any, Any, None], renew: Callable[[bool], Awaitable[object]]) -> None:
        """Keep the lease until `work` ends, then give it up. If it is lost, `work` is cancelled and `TurnOver` raised.

        `renew(release)` calls the server, and returns a `Refusal` if the turn is over.
        """
        self._renew = renew
        tasks = [asyncio.create_task(work), asyncio.create_task(self._keep())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            with suppress(ClientError, TimeoutError):
                async with asyncio.timeout(_RELEASE_SECONDS):
                    await renew(True)

    async def renew(self) -> None:
        await persist(self._renew_once)

    async def make_sure(self) -> None:
        """Call this before doing something that the server cannot refuse, such as posting to a receiver."""
        if time.time() - self._renewed_at > self.claimed.lease_seconds / 2:
            await self.renew()

    async def _renew_once(self) -> None:
        asked_at = time.time()
        if isinstance(await self._renew(False), Refusal):
            raise TurnOver
        self._renewed_at = asked_at

    async def _keep(self) -> NoReturn:
        while True:
            await asyncio.sleep(min(HEARTBEAT_SECONDS, self.claimed.lease_seconds / 4))
            await self.renew()


async def wait_for_turn(claim: Callable[[str], Awaitable[C | Refusal]]) -> Turn[C]:
    """`claim(holder)` calls the server, which refuses with `already_claimed` during another's turn."""
    holder = os.urandom(16).hex()
    while True:
        asked_at = time.time()
        claimed = await persist(lambda: claim(holder))
        if not (isinstance(claimed, Refusal) and claimed.code == "already_claimed"):
            return Turn(accepted(claimed), holder, asked_at)
        await asyncio.sleep(HEARTBEAT_SECONDS)
