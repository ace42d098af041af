"""Keeping a session alive, and outlasting the server's absence."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from wakeboard.client import AsyncClient, ClientError, Refusal, Usage
from wakeboard.client.link import backoff, is_transient
from wakeboard.worker.run import Run

T = TypeVar("T")

# A heartbeat is also how a run learns that it was cancelled, so it goes out far more often than the lease needs.
HEARTBEAT_SECONDS = 3.0
_SHORTEST_GAP_SECONDS = 0.2
_RENEWED = "SessionChanged { session { delegating } }"


def held_until(asked_at: float, lease_seconds: int) -> float:
    """The server counts from when it got the request, which is later. The last tenth is time for the pause to act."""
    return asked_at + lease_seconds * 0.9


async def persist(call: Callable[[], Awaitable[T]]) -> T:
    """Repeat a repeatable call for as long as the server is away."""
    pauses = backoff()
    while True:
        try:
            return await call()
        except ClientError as error:
            if not is_transient(error):
                raise
        await asyncio.sleep(next(pauses))


async def report_late_usage(client: AsyncClient, session_id: str, usage: Usage) -> None:
    """The session has ended, so the heartbeat is refused. The server still charges what it had not heard of."""
    report = {"sessionId": session_id, "usage": usage}
    with suppress(ClientError):  # It is another key's session, or is gone. That must not cost the run that is starting.
        await persist(lambda: client.mutate("heartbeat", report, _RENEWED, repeatable=True))


async def keep_lease(client: AsyncClient, run: Run, note_delegating: Callable[[str, bool], None]) -> None:
    """Heartbeat until there is a reason to stop the run."""
    interval = min(HEARTBEAT_SECONDS, run.lease_seconds / 4)
    while True:
        await asyncio.sleep(_SHORTEST_GAP_SECONDS)
        with suppress(TimeoutError):
            async with asyncio.timeout(interval - _SHORTEST_GAP_SECONDS):
                await run.usage_changed.wait()
        run.usage_changed.clear()
        asked_at = time.monotonic()
        try:
            # A request lost on a dead connection must not use up the lease.
            async with asyncio.timeout(max(run.lease_seconds / 4, 5)):
                report = {"sessionId": run.session.id, "usage": run.usage}
                reply = await client.mutate("heartbeat", report, _RENEWED, repeatable=True)
        except (ClientError, TimeoutError) as error:
            if isinstance(error, ClientError) and not is_transient(error):
                return run.stop("worker_error", f"The server refused the heartbeat: {error}")
            if run.over_budget:
                return run.stop("over_budget", "The run used up its budget while the server was away.")
            continue
        if isinstance(reply, Refusal):
            return run.stop(reply.code, reply.message)
        run.guardian.renew(run.lease, held_until(asked_at, run.lease_seconds))
        note_delegating(run.session.id, reply["session"]["delegating"])
