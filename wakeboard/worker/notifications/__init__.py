"""Notifications: telling people what needs them, what is done and how the night went, through Apprise.

The server keeps what each receiver has been told, and lets one worker at a time send to it.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from wakeboard.client import AsyncClient
from wakeboard.team import Team
from wakeboard.worker.events import require_sender_scopes
from wakeboard.worker.notifications.receivers import receivers_of
from wakeboard.worker.notifications.sending import notify


@asynccontextmanager
async def sending_notifications(client: AsyncClient, team: Team) -> AsyncIterator[None]:
    """Raises `TeamFileError` for a bad URL or a missing scope, so that no worker runs with a receiver silent."""
    receivers = []
    if team.notify:
        receivers = await asyncio.to_thread(receivers_of, team)
        await require_sender_scopes(client, team, "notify", "notifications")
    tasks = [asyncio.create_task(notify(client, receiver)) for receiver in receivers]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
