"""Turns one subscription's events into encoded results."""

from collections.abc import Awaitable, Callable, Hashable
from contextlib import aclosing
from inspect import isawaitable
from itertools import count
from typing import Any

from wakeboard.schema.context import Context
from wakeboard.schema.execution.executor import Execution, Operation
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.runs import Runs, runs_of_one
from wakeboard.schema.execution.sharing import Answer, Answers

Deliver = Callable[[str], Awaitable[None]]
"""Sends one encoded result to the client, and waits while the client is not reading."""

# The most results that are held for a subscriber that has stopped reading.
BATCH = 32

_ticks = count()


class Subscriber:
    """The first subscriber to reach an event renders it for all who select the same and have the same rights.

    An event can show a card as it is now. So a subscriber takes only a rendering that was begun after it joined and
    after the last one that it took: what it sees is never older than its request, and never goes back in time.
    """

    def __init__(self, operation: Operation, context: Context, limits: Limits, shared: Answers[str]) -> None:
        [self._field] = operation.plan.root.fields
        self._operation = operation
        self._context = context
        self._limits = limits
        self._shared = shared
        self._seen = next(_ticks)
        self._rights = context.caller.rights
        # The subscription's own arguments choose the events, and have no say in how one is rendered.
        below = (field for selection in self._field.selections.values() for field in selection.fields)
        self._variables = operation.variables_key(tuple(name for field in below for name in field.variables))

    async def stream(self, deliver: Deliver) -> None:
        source = self._execution().resolver(self._field)(None)
        if isawaitable(source):
            source = await source
        send = self._send_shared if self._field.shareable else self._send_own
        async with aclosing(source.runs if isinstance(source, Runs) else runs_of_one(source)) as runs:
            async for run in runs:
                sent = 0
                while sent < len(run):
                    sent += await send(run[sent : sent + BATCH], deliver)

    async def _send_own(self, events: list[Any], deliver: Deliver) -> int:
        for text in await self._execution().events(self._field, events):
            await deliver(text)
        return len(events)

    async def _send_shared(self, events: list[Any], deliver: Deliver) -> int:
        """Returns how many it sent, which is fewer if it relied on a subscriber that left."""
        answers: list[Answer[str]] = []
        promised: list[tuple[Any, Hashable, Answer[str]]] = []
        stamp = self._seen
        for event in events:
            key = (self._field.id, self._variables, self._rights, event.board_id, event.number)
            answer = self._shared.get(key)
            if answer is None or answer.stamp <= stamp:
                answer = self._shared.promise(key, len(self._variables), next(_ticks))
                promised.append((event, key, answer))
            stamp = answer.stamp
            answers.append(answer)
        if promised:
            await self._render(promised)
        for sent, answer in enumerate(answers):
            if answer.text is None:
                await answer.settled()
            if answer.text is None:
                return sent
            self._seen = answer.stamp
            await deliver(answer.text)
        return len(answers)

    async def _render(self, promised: list[tuple[Any, Hashable, Answer[str]]]) -> None:
        try:
            texts = await self._execution().events(self._field, [event for event, _, _ in promised])
            for (_, _, answer), text in zip(promised, texts, strict=True):
                answer.text = text
        finally:
            for _, key, answer in promised:
                self._shared.settle(key, answer)

    def _execution(self) -> Execution:
        return Execution(self._operation, self._context, self._limits)
