"""One subscription of one client: how its events become encoded results, and where those go."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Hashable, Sequence
from contextlib import aclosing
from dataclasses import replace
from inspect import isawaitable
from typing import Any

from wakeboard.schema.context import Context
from wakeboard.schema.execution.errors import Rejected
from wakeboard.schema.execution.executor import Execution
from wakeboard.schema.execution.hints import Cache
from wakeboard.schema.execution.limits import MEGABYTE, Limits
from wakeboard.schema.execution.operation import Operation
from wakeboard.schema.execution.waiting_room import WaitingRoom

Deliver = Callable[[bytes], Awaitable[None]]
"""Sends one encoded result to the client."""

# Events are rendered together to share their loads, as long as they stay within all three of these.
BATCH_EVENTS = 32
BATCH_ROWS = 2_000
BATCH_BYTES = MEGABYTE
RENDERINGS_A_CALLER = 32


class Subscriber:
    def __init__(
        self, operation: Operation, context: Context, limits: Limits, turn: asyncio.Semaphore, deliver: Deliver
    ) -> None:
        """`turn` limits how many of this caller's subscriptions are rendering at once."""
        [self._field] = operation.plan.root.fields
        self.client = context.client
        self.deliver = deliver
        self._operation = operation
        self._context = context
        self._limits = limits
        self._turn = turn
        rows = operation.plan.root.rows(operation.variables.coerced)
        self._batch_size = self._largest_batch = max(1, min(BATCH_EVENTS, BATCH_ROWS // (1 + rows)))

    @property
    def sharing_key(self) -> Hashable:
        """Subscribers for whom this is equal get equal results for an event, and none of them can hold up another."""
        if self._field.cache is Cache.NEVER or not self.client.knows_when_full:
            return self
        # The subscription's own arguments choose the events, and have no say in how one is rendered.
        below = (field for selection in self._field.selections.values() for field in selection.fields)
        variables = self._operation.variables_key(tuple(name for field in below for name in field.variables))
        return self._field.id, variables, self._context.caller.rights

    async def open_source(self) -> Any:
        source = Execution(self._operation, self._context, self._limits).subscribe(self._field)
        return await source if isawaitable(source) else source

    async def stream(self, source: AsyncGenerator[Any, None], waiting_room: WaitingRoom) -> None:
        """Follows a source that is this subscriber's alone. Nothing is rendered while its client cannot take it."""
        async with aclosing(source):
            async for event in source:
                try:
                    while not await self._send(event):
                        await waiting_room.wait(self._context, holding=(source, event))
                finally:
                    del event  # Or it would stay until the next one comes, or for as long as an error's traceback.

    async def _send(self, event: Any) -> bool:
        results = await self.render([event], is_wanted=lambda: not self.client.is_full)
        if not results or self.client.is_full:
            return False
        await self.deliver(results[0])
        return True

    async def render(self, events: Sequence[Any], is_wanted: Callable[[], bool]) -> list[bytes]:
        """The results of the first few events. None if they are no longer wanted when this caller's turn comes."""
        async with self._turn:
            while is_wanted():
                batch, limits = list(events[: self._batch_size]), self._limits
                if len(batch) > 1:
                    limits = replace(limits, answer_bytes=min(BATCH_BYTES, limits.answer_bytes))
                try:
                    results = await Execution(self._operation, self._context, limits).events(self._field, batch)
                except Rejected:
                    if len(batch) == 1:
                        raise
                    self._batch_size = 1
                    continue
                # Aim at half the limit, so that results which grow a little need no second try.
                self._batch_size = max(1, min(self._largest_batch, BATCH_BYTES // 2 // max(map(len, results))))
                return results
        return []
