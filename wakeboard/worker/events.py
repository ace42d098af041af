"""Event webhooks: posting a board's events to the receivers that the team file names.

Each receiver has a task and a subscription of its own for each board, so none waits for another. The server keeps the
cursor, and lets one worker at a time send.
"""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

import aiohttp
import msgspec

from wakeboard.client import AsyncClient, ClientError, Event, Refusal, accepted
from wakeboard.client.link import backoff
from wakeboard.client.webhooks import WebhookClaimed
from wakeboard.team import Team
from wakeboard.team.fields import fold
from wakeboard.team.mistakes import Mistake
from wakeboard.team.webhooks import WebhookSpec, event_type
from wakeboard.worker.lease import persist
from wakeboard.worker.signing import Endpoint
from wakeboard.worker.turns import Turn, TurnOver, wait_for_turn

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 1
LONGEST_PAUSE_SECONDS = 60
# Whatever a `Retry-After` says, so that one wrong header cannot silence a receiver for good.
LONGEST_ASKED_SECONDS = 3600
_GONE = 410


class _Unwanted(Exception):
    """The receiver has asked for no more."""


@asynccontextmanager
async def sending_events(client: AsyncClient, team: Team) -> AsyncIterator[None]:
    """Raises `TeamFileError` for a missing secret, scope or board, so that no worker runs with a webhook silent."""
    senders = await _senders(client, team) if team.webhooks else []
    tasks = [asyncio.create_task(_send_while_wanted(spec, senders)) for spec in team.webhooks]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _send_while_wanted(spec: WebhookSpec, senders: list["_Sender"]) -> None:
    """A receiver that wants no more of one board's events is sent no other's either. Each board keeps its place."""
    try:
        async with asyncio.TaskGroup() as boards:
            for sender in senders:
                if sender.spec is spec:
                    boards.create_task(sender.run())
    except* _Unwanted:
        log.warning("Webhook %r answered 410 Gone. It gets nothing more until the worker restarts.", spec.name)


async def require_sender_scopes(client: AsyncClient, team: Team, section: str, what: str) -> None:
    scopes = set((await persist(client.viewer)).scopes)
    if "admin" not in scopes and not {"sessions:write", "agents:read"} <= scopes:
        message = f"To send {what}, the worker's key needs the scopes sessions:write and agents:read."
        raise team.source.error([Mistake((section, 0), message)])


async def _senders(client: AsyncClient, team: Team) -> list["_Sender"]:
    async def agent_ids() -> dict[str, str]:
        return {fold(agent.name): agent.id async for agent in client.team.all()}

    endpoints = [Endpoint(w.url, w.secret_env, team.source, ("webhooks", n)) for n, w in enumerate(team.webhooks)]
    log.info("Sending the webhooks %s for %s", ", ".join(spec.name for spec in team.webhooks), client.url)
    await require_sender_scopes(client, team, "webhooks", "webhooks")
    senders, ids = [], await persist(agent_ids)
    for index, spec in enumerate(team.webhooks):
        for owner in team.webhook_boards(spec):
            if owner is not None and owner not in ids:
                message = f"The server has no agent named {owner!r}. Run `wakeboard apply` first."
                raise team.source.error([Mistake(("webhooks", index), message)])
            senders.append(_Sender(client, spec, endpoints[index], owner and ids[owner]))
    return senders


class _Sender:
    """One board's events, for one receiver."""

    def __init__(self, client: AsyncClient, spec: WebhookSpec, endpoint: Endpoint, board: str | None) -> None:
        self.client, self.spec, self.endpoint, self.board = client, spec, endpoint, board

    async def run(self) -> None:
        """Send whenever it is this worker's turn, until cancelled or `_Unwanted`."""
        pauses = backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
        while True:
            try:
                await (await self._wait_for_turn()).run()
            except TurnOver:
                log.info("Webhook %r was moved, or taken over by another worker", self.spec.name)
            except _Unwanted:
                raise
            except Exception as error:
                log.error("Webhook %r: %s", self.spec.name, error, exc_info=not isinstance(error, ClientError))
                await asyncio.sleep(next(pauses))

    async def _wait_for_turn(self) -> "_Sending":
        calls = self.client.webhooks
        webhook = accepted(await persist(lambda: calls.ensure(self.spec.name, self.board))).webhook
        return _Sending(self, await wait_for_turn(lambda holder: calls.claim(webhook.id, holder)))


class _Sending:
    """One turn of a sender's."""

    def __init__(self, sender: _Sender, turn: Turn[WebhookClaimed]) -> None:
        self._client, self._spec, self._endpoint = sender.client, sender.spec, sender.endpoint
        self._turn, self._webhook = turn, turn.claimed.webhook
        self._cursor = self._webhook.cursor
        self._problem: str | None = None

    async def run(self) -> None:
        await self._turn.run(self._send_all(), self._advance)

    async def _send_all(self) -> None:
        events = self._client.board.watch(self._webhook.board_id, after=self._cursor)
        async with aiohttp.ClientSession() as http, aclosing(events):
            async for event in events:
                wanted = self._spec.events is None or event_type(event.kind) in self._spec.events
                if wanted:
                    await self._deliver(http, event)
                self._cursor = event.cursor
                if wanted:  # Before the next one goes, so that a crash repeats one event at most.
                    await self._turn.renew()

    async def _deliver(self, http: aiohttp.ClientSession, event: Event) -> None:
        """Try until the receiver accepts. Giving up would lose the event, and going on would break the order."""
        # From the cursor, since numbers are used again after a backup is restored.
        message_id = f"evt_{hashlib.sha256(event.cursor.encode()).hexdigest()[:32]}"
        data = {"boardId": self._webhook.board_id, **msgspec.to_builtins(event)}
        body = msgspec.json.encode({"type": event_type(event.kind), "timestamp": event.at, "data": data})
        for pause in backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS):
            await self._turn.make_sure()
            try:
                status, retry_after = await self._endpoint.post(http, message_id, body)
            except (aiohttp.ClientError, OSError) as error:
                # Only the kind of error: its text can hold the URL, and a URL can hold a password.
                self._note(f"The receiver could not be reached ({type(error).__name__}).")
            else:
                if 200 <= status < 300:
                    self._note(None)
                    return
                self._note(f"The receiver answered with HTTP {status}.")
                if status == _GONE:
                    raise _Unwanted
                pause = max(pause, min(retry_after, LONGEST_ASKED_SECONDS))
            await asyncio.sleep(pause)

    def _note(self, problem: str | None) -> None:
        if problem != self._problem:
            log.warning("Webhook %r: %s", self._spec.name, problem or "The receiver accepts events again.")
        self._problem = problem

    async def _advance(self, release: bool) -> str | Refusal:
        return await self._client.webhooks.advance(
            self._webhook.id, self._turn.holder, self._cursor, problem=self._problem, release=release
        )
