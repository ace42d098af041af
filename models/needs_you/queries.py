import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from wakeboard.models.errors import Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.needs_you.items import NeedsYou
from wakeboard.models.needs_you.rule import needs_you
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.store import Store

# Cards that are parked in a burst cost a subscriber a few reads, not one each.
_LEAST_GAP_SECONDS = 0.25


async def read_needs(store: Store, caller: Caller) -> NeedsYou:
    caller.require(Scope.AGENTS_READ)
    uow = store.begin(store.now(), set())
    return await store.read.evaluate(uow, lambda: needs_you(uow, caller.organization_id))


async def follow_needs(store: Store, caller: Caller) -> AsyncGenerator[NeedsYou, None]:
    """The list now, then whenever it differs. Close it with `aclosing`.

    Parking a card and taking it out send a signal. The bus's backstop finds the rest, some of which only time causes.
    """
    caller.require(Scope.AGENTS_READ)
    last = None
    async with aclosing(store.bus.watch(topics.needs_of(caller.organization_id))) as moments:
        async for _ in moments:
            needs = last
            with suppress(Unavailable):
                needs = await read_needs(store, caller)
            if needs and needs != last:
                last = needs
                yield needs
            await asyncio.sleep(_LEAST_GAP_SECONDS)
