"""The steps that every transport takes: admit the caller, prepare its operation, run it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import thread_time

from wakeboard.models.access.authentication import authenticate, until_revoked
from wakeboard.models.errors import Forbidden
from wakeboard.models.store import Store
from wakeboard.schema.context import Context
from wakeboard.schema.execution import Deliver, Engine, Limits, Operation
from wakeboard.schema.transport.connection import ClientConnection
from wakeboard.schema.transport.requests import Request
from wakeboard.web.admission import admit
from wakeboard.web.caller_limits import READ, WRITE, CallerLimits, Reservation

SLOW_SECONDS = 0.02
COOLDOWN_FACTOR = 4
# An operation with only these fields spends its time waiting, so it takes none of its caller's turns.
_ONLY_WAIT = frozenset({"askColleague", "__typename"})


@dataclass(slots=True)
class GraphQLService:
    engine: Engine
    store: Store
    limits: Limits
    caller_limits: CallerLimits
    draining: asyncio.Event = field(default_factory=asyncio.Event)
    _cooldowns: dict[str, asyncio.Event] = field(default_factory=dict)

    async def admit(self, token: str | None, reservation: Reservation) -> Context:
        return Context(self.store, await admit(self.store, token, reservation))

    async def prepare(self, request: Request, context: Context) -> Operation:
        """Parsing a big document blocks the event loop, so its sender's next new document waits for a cooldown."""
        text, name, caller_id = request.query, request.operation_name or None, context.caller.id
        while (
            self._cooldowns and (cooldown := self._cooldowns.get(caller_id)) and not self.engine.has_cached(text, name)
        ):
            await cooldown.wait()
        began = thread_time()
        try:
            return self.engine.prepare(text, name, request.variables or {}, request.extensions)
        finally:
            if (took := thread_time() - began) > SLOW_SECONDS and caller_id not in self._cooldowns:
                self._cooldowns[caller_id] = asyncio.Event()
                asyncio.get_running_loop().call_later(
                    COOLDOWN_FACTOR * took, lambda: self._cooldowns.pop(caller_id).set()
                )

    async def execute(self, operation: Operation, context: Context, reservation: Reservation) -> bytes:
        """A query or a mutation, in its caller's turn."""
        root = operation.plan.root
        names = [field.nodes[0].name.value for field in root.fields]
        if not _ONLY_WAIT.issuperset(names):
            work = len(names) * WRITE if operation.kind == "mutation" else READ
            await reservation.take_turn(work + root.rows(operation.variables.coerced))
        return await self.engine.execute(operation, context)

    @contextmanager
    def subscription_on(self, connection: ClientConnection, context: Context) -> Iterator[None]:
        """Ties a subscription to its connection, and counts it. Raises if the caller or the process has too many."""
        with self.caller_limits.subscriptions.one_for(context.caller.id):
            context.client, connection.caller_id = connection, context.caller.id
            connection.subscriptions += 1
            try:
                yield
            finally:
                connection.subscriptions -= 1

    async def follow(self, operation: Operation, token: str | None, context: Context, deliver: Deliver) -> None:
        """Streams a subscription for as long as the caller's rights stand."""
        stream = asyncio.create_task(self.engine.stream(operation, context, deliver))
        revoked = asyncio.create_task(until_revoked(self.store, token or "", context.caller))
        if await race(stream, revoked) is revoked:
            # A revoked key and an ended session each have a better error.
            (await authenticate(self.store, token)).require_live()
            raise Forbidden("The caller's rights have changed. Subscribe again from the last cursor.")


async def race(*tasks: asyncio.Task[object]) -> asyncio.Task[object]:
    """Returns the first task to end, or raises what it raised. The others are stopped."""
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        first = next(task for task in tasks if task.done())
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    first.result()
    return first
