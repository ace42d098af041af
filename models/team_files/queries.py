from collections.abc import AsyncGenerator
from datetime import datetime

from wakeboard.models.feed import topics
from wakeboard.models.records.applied_entry import AppliedEntry
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.storage.paging import Page
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.querysets import fetch_page
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class _LastApply(Row, frozen=True):
    applied_at: datetime


_LAST_APPLY = NamedQuery(
    _LastApply,
    """SELECT applied_at FROM applied_entries WHERE organization_id = wanted.organization
       ORDER BY applied_at DESC LIMIT 1""",
    organization="text",
)


async def list_applied_entries(
    store: Store, caller: Caller, *, first: int | None = None, after: str | None = None
) -> Page[AppliedEntry]:
    """Only for those who may apply, since the entries name folders on their machines."""
    caller.require(Scope.AGENTS_WRITE)
    entries = AppliedEntry.model.filter(organization_id=caller.organization_id)
    return await fetch_page(store.read.select, AppliedEntry, entries, "applied", first, after)


def follow_applies(store: Store, caller: Caller) -> AsyncGenerator[datetime, None]:
    """When a team file was last applied, if one ever was, then each later time. Close it with `aclosing`."""
    caller.require(Scope.SESSIONS_WRITE)
    announced: _LastApply | None = None

    async def read_news() -> list[datetime]:
        nonlocal announced
        previous, announced = announced, await store.read.one(_LAST_APPLY(caller.organization_id))
        return [announced.applied_at] if announced and announced != previous else []

    return store.bus.poll(topics.applies_of(caller.organization_id), read_news)
