"""Turns one subscription's events into encoded results.

Nothing is rendered for a client that cannot take it. While a subscriber waits for its client, it holds no results and
none of a board's events, so it costs only what its connection has not yet sent. Any other source keeps the one small
page that it has loaded (see feed/loading.py).
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from contextlib import aclosing
from dataclasses import replace
from inspect import isawaitable
from itertools import count
from typing import Any

from wakeboard.models.feed.follower import EventBatch
from wakeboard.schema.context import Context
from wakeboard.schema.execution.batches import Batches, batches_of_one
from wakeboard.schema.execution.cache import CachedResult, ResultCache
from wakeboard.schema.execution.errors import Rejected
from wakeboard.schema.execution.executor import Execution, Operation
from wakeboard.schema.execution.hints import Cache
from wakeboard.schema.execution.limits import MEGABYTE, Limits

Deliver = Callable[[str], Awaitable[None]]
"""Sends one encoded result to the client."""

# Events are rendered together to share their loads, as long as they stay within all three of these.
BATCH_EVENTS = 32
BATCH_ROWS = 2_000
BATCH_BYTES = MEGABYTE
RENDERINGS_A_CALLER = 32

_ticks = count()


class Subscriber:
    """The first subscriber to reach an event renders it for all who select the same and have the same rights.

    An event can show a card as it is now. So a subscriber takes only a rendering that was begun after it joined and
    after the last one that it took: what it sees is never older than its request, and never goes back in time.
    """

    def __init__(
        self, operation: Operation, context: Context, limits: Limits, shared: ResultCache[str], turn: asyncio.Semaphore
    ) -> None:
        """`turn` limits how many of this caller's subscriptions are rendering at once."""
        [self._field] = operation.plan.root.fields
        self._operation = operation
        self._context = context
        self._client = context.client
        self._limits = limits
        self._shared = shared
        self._turn = turn
        self._seen = next(_ticks)
        self._rights = context.caller.rights
        rows = operation.plan.root.rows(operation.variables.coerced)
        self._batch_size = self._largest_batch = max(1, min(BATCH_EVENTS, BATCH_ROWS // (1 + rows)))
        # The subscription's own arguments choose the events, and have no say in how one is rendered.
        below = (field for selection in self._field.selections.values() for field in selection.fields)
        self._variables = operation.variables_key(tuple(name for field in below for name in field.variables))

    async def stream(self, deliver: Deliver) -> None:
        source = Execution(self._operation, self._context, self._limits).subscribe(self._field)
        if isawaitable(source):
            source = await source
        send = self._send_shared if self._field.cache >= Cache.AMONG_SUBSCRIBERS else self._send_own
        async with aclosing(source.batches if isinstance(source, Batches) else batches_of_one(source)) as batches:
            async for batch in batches:
                sent = 0
                while sent < len(batch):
                    if not self._client.is_full:
                        sent += await send(batch[sent : sent + self._batch_size], deliver)
                        continue
                    if isinstance(batch, EventBatch):
                        batch.put_back(sent)
                    await self._client.wait_for_room()

    async def _send_own(self, events: Sequence[Any], deliver: Deliver) -> int:
        """Returns how many it sent. The caller tries the others again."""
        texts = await self._render(events)
        for sent, text in enumerate(texts):
            if self._client.is_full:
                return sent
            await deliver(text)
        return len(texts)

    async def _send_shared(self, events: Sequence[Any], deliver: Deliver) -> int:
        """Like `_send_own`. It also stops at an event that another subscriber promised and did not render."""
        results: list[CachedResult[str]] = []
        promised: list[tuple[Any, Hashable, CachedResult[str]]] = []
        stamp = self._seen
        for event in events:
            key = (self._field.id, self._variables, self._rights, event.board_id, event.number)
            result = self._shared.get(key)
            if result is None or result.stamp <= stamp:
                result = self._shared.promise(key, len(self._variables), next(_ticks))
                promised.append((event, key, result))
            stamp = result.stamp
            results.append(result)
        if promised:
            await self._fulfil(promised)
        for sent, result in enumerate(results):
            if result.pending:
                await result.pending.wait()
            if result.text is None or self._client.is_full:
                return sent
            self._seen = result.stamp
            await deliver(result.text)
        return len(results)

    async def _fulfil(self, promised: list[tuple[Any, Hashable, CachedResult[str]]]) -> None:
        try:
            texts = await self._render([event for event, _, _ in promised])
            for (_, _, result), text in zip(promised, texts, strict=False):
                result.text = text
        finally:
            for _, key, result in promised:
                self._shared.settle(key, result)

    async def _render(self, events: Sequence[Any]) -> list[str]:
        """A result for each event, or none if they are too large together or the client has filled up meanwhile."""
        limits = self._limits
        if len(events) > 1:
            limits = replace(limits, answer_bytes=min(BATCH_BYTES, limits.answer_bytes))
        async with self._turn:
            if self._client.is_full:
                return []
            try:
                texts = await Execution(self._operation, self._context, limits).events(self._field, list(events))
            except Rejected:
                if len(events) == 1:
                    raise
                self._batch_size = 1
                return []
        # Aim at half the limit, so that results which grow a little need no second try.
        self._batch_size = max(1, min(self._largest_batch, BATCH_BYTES // 2 // max(map(len, texts))))
        return texts
