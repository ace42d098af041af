from collections.abc import AsyncGenerator

from wakeboard.models.feed import topics
from wakeboard.models.needs_you.items import NeedsYou
from wakeboard.models.needs_you.rule import needs_you
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.store import Store


async def read_needs(store: Store, caller: Caller) -> NeedsYou:
    caller.require(Scope.AGENTS_READ)
    uow = store.begin(store.now(), set())
    return await store.read.evaluate(uow, lambda: needs_you(uow, caller.organization_id))


def follow_needs(store: Store, caller: Caller) -> AsyncGenerator[NeedsYou, None]:
    """The list now, then whenever it differs. Close it with `aclosing`.

    Parking a card and taking it out send a signal. The bus's backstop finds the rest, some of which only time causes.
    """
    caller.require(Scope.AGENTS_READ)
    signals = [topics.needs_of(caller.organization_id)]
    return store.watches.follow(("needs", caller.organization_id), signals, lambda: read_needs(store, caller))
