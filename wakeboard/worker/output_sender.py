"""Sends all of a worker's output to the server: one request at a time, each for every run that has something new."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from operator import attrgetter

from wakeboard.client import AsyncClient, ClientError, accepted
from wakeboard.client.output import Append, NewEntry
from wakeboard.worker.lease import persist
from wakeboard.worker.masking import Masker, secrets_of
from wakeboard.worker.outbox import Outbox
from wakeboard.worker.run import Run

log = logging.getLogger(__name__)

# One request, within the server's limits.
_MOST_RUNS = 500
_MOST_ENTRIES = 2_000
_MOST_BYTES = 250_000
# The pause after a request grows with the work that it gave the server, which caps the share that output takes.
_SHORTEST_PAUSE = 0.05
_PAUSE_A_RUN = 0.0005
_BYTES_A_SECOND = 4_000_000
_MOST_HELD = 100_000_000  # In characters, over all runs.
_FLUSH_SECONDS = 10


class OutputSender:
    def __init__(self, client: AsyncClient) -> None:
        self._client = client
        self._waiting: set[Outbox] = set()
        self._held = 0
        self._sending: asyncio.Task[None] | None = None

    def attach(self, run: Run, secret_names: Collection[str]) -> Outbox:
        """Send this run's output from now on."""
        outbox = Outbox(run.session.id)
        run.output.masker = Masker(secrets_of(run.agent.runner, run.env, secret_names))
        run.output.listeners.append(partial(self._add, outbox))
        return outbox

    async def flush(self, outbox: Outbox) -> None:
        """Await this before ending the session, since followers stop there.

        It outwaits an outage, but not a server that answers and takes no output: the run's end matters more.
        """
        if not await _is_sent_soon(outbox):
            await persist(lambda: self._client.execute("{ __typename }"))
            await _is_sent_soon(outbox)

    async def close(self) -> None:
        if self._sending:
            self._sending.cancel()
            await asyncio.wait([self._sending])

    def _add(self, outbox: Outbox, entry: NewEntry) -> None:
        before = outbox.size
        outbox.add(entry, crowded=self._held > _MOST_HELD)
        self._held += outbox.size - before
        self._waiting.add(outbox)
        if self._sending is None or self._sending.done():
            self._sending = asyncio.create_task(self._send_all())

    async def _send_all(self) -> None:
        while self._waiting:
            appends, size = self._take()
            await self._send(list(appends.values()))
            for outbox in appends:
                if not outbox.size:
                    outbox.all_sent.set()
            await asyncio.sleep(max(_SHORTEST_PAUSE, len(appends) * _PAUSE_A_RUN, size / _BYTES_A_SECOND))

    def _take(self) -> tuple[dict[Outbox, Append], int]:
        """The runs with the least to send go first, and each gets its share of the room, so a flood delays no other."""
        appends: dict[Outbox, Append] = {}
        entries = size = 0
        chosen = sorted(self._waiting, key=attrgetter("size"))[:_MOST_RUNS]
        for outbox in chosen:
            if size >= _MOST_BYTES:
                break
            before, sharing = outbox.size, len(chosen) - len(appends)
            appends[outbox], taken = outbox.take(
                (_MOST_ENTRIES - entries) // sharing, (_MOST_BYTES - size) // sharing + 1
            )
            entries, size = entries + len(appends[outbox].entries), size + taken
            self._held -= before - outbox.size
            if not outbox.size:
                self._waiting.remove(outbox)
        return appends, size

    async def _send(self, appends: list[Append]) -> None:
        try:
            accepted(await persist(lambda: self._client.output.append(*appends)))
        except ClientError as error:
            if len(appends) == 1:
                log.error("The server refused output of %s: %s", appends[0].session_id, error)
                return
            # The whole request is refused for any one run. Halving finds it, and the others lose nothing.
            await self._send(appends[::2])
            await self._send(appends[1::2])


async def _is_sent_soon(outbox: Outbox) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(outbox.all_sent.wait(), _FLUSH_SECONDS)
    return outbox.all_sent.is_set()
