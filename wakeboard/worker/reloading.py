"""Reading the team file again when someone applies a team.

Runs can write to the repository that holds the file, so a change to the file alone is never a reason to.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from typing import Any

from wakeboard.client import AsyncClient, ClientError
from wakeboard.errors import UserError
from wakeboard.team import Team, load_team
from wakeboard.worker.events import sending_events
from wakeboard.worker.notifications import sending_notifications

log = logging.getLogger(__name__)


class Reloads:
    """Holds new runs back during a reload, and afterwards starts the worker's subscriptions again."""

    def __init__(self) -> None:
        self._next = asyncio.Event()
        # Clear while the file is being read. An apply can make work due at once, which is meant for the new runner.
        self.settled = asyncio.Event()
        self.settled.set()

    def announce(self) -> None:
        self._next.set()
        self._next = asyncio.Event()

    async def restarting(self, duty: Callable[[], Coroutine[Any, Any, object]]) -> None:
        """Run `duty` until it ends. At each reload, cancel it and call it again."""
        while True:
            running, reloaded = asyncio.create_task(duty()), asyncio.create_task(self._next.wait())
            try:
                await asyncio.wait([running, reloaded], return_when=asyncio.FIRST_COMPLETED)
                if running.done():
                    running.result()
                    return
            finally:
                running.cancel()
                reloaded.cancel()
                await asyncio.wait([running])


@asynccontextmanager
async def following_team_file(
    client: AsyncClient, team: Team, adopt: Callable[[Team], None], reloads: Reloads
) -> AsyncIterator[None]:
    """Send the team's webhooks and notifications, and hand `adopt` each new version, which may raise `UserError`."""
    follower = _Follower(client, team, adopt, reloads)
    await follower.senders.enter_async_context(_sending(client, team))
    following = asyncio.create_task(follower.follow())
    try:
        yield
    finally:
        following.cancel()
        await asyncio.wait([following])
        await follower.senders.aclose()


class _Follower:
    def __init__(self, client: AsyncClient, team: Team, adopt: Callable[[Team], None], reloads: Reloads) -> None:
        self._client, self._team, self._adopt, self._reloads = client, team, adopt, reloads
        self.senders = AsyncExitStack()

    async def follow(self) -> None:
        seen = None
        try:
            async with aclosing(self._client.team_files.applies()) as applies:
                async for applied_at in applies:
                    # The first one is history, unless it happened while this worker was starting.
                    is_news = applied_at != seen if seen else applied_at > self._team.source.read_at
                    seen = applied_at
                    if is_news:
                        await self._try_to_reload()
        except ClientError as error:
            log.error("Cannot hear of `wakeboard apply`, so a changed team file needs a restart: %s", error)

    async def _try_to_reload(self) -> None:
        name = self._team.source.name
        self._reloads.settled.clear()
        try:
            await self._reload()
        except (UserError, OSError) as error:
            log.error("The worker keeps the team that it had, since %s cannot be used:\n%s", name, error)
        except Exception:
            log.exception("The worker keeps the team that it had, since reading %s failed", name)
        finally:
            self._reloads.settled.set()

    async def _reload(self) -> None:
        old = self._team
        if old.source.path is None:
            return
        new = await asyncio.to_thread(load_team, old.source.path)
        if new.source.text == old.source.text:
            return
        if new.name != old.name:
            raise UserError("Its `name` has changed, which makes it another team. Restart the worker to run that one.")
        async with AsyncExitStack() as senders:
            # The new senders are checked first, and wait for their turn until the old ones have given it up.
            if replace_senders := _receivers_of(new) != _receivers_of(old):
                await senders.enter_async_context(_sending(self._client, new))
            self._adopt(new)
            self._team = new
            if replace_senders:
                replaced, self.senders = self.senders, senders.pop_all()
                await replaced.aclose()
        log.info("Read %s again. Runs in progress go on as they were started.", new.source.name)


@asynccontextmanager
async def _sending(client: AsyncClient, team: Team) -> AsyncIterator[None]:
    async with sending_events(client, team), sending_notifications(client, team):
        yield


def _receivers_of(team: Team) -> list[object]:
    return [*((spec, team.webhook_boards(spec)) for spec in team.webhooks), *team.notify]
