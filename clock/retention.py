"""Deletes notes, questions, patches and checks' output that are older than their organization keeps them."""

from datetime import datetime, timedelta
from functools import partial
from itertools import product

from wakeboard.models.privacy.deleting import ContentRow, delete, locking_boards
from wakeboard.models.records.landing import ChangeText
from wakeboard.models.records.note import Note
from wakeboard.models.records.privacy_policy import Policy
from wakeboard.models.records.question import Question
from wakeboard.models.storage.querysets import compiled_once, fetch
from wakeboard.models.storage.reader import Select
from wakeboard.models.store import Store

_BATCH = 2_000
_ORGANIZATIONS_A_STATEMENT = 1_000
# Each kind, with the column that names the board whose lock a write to it takes.
_KINDS = ((Note.model, "guard_id"), (Question.model, "guard_id"), (ChangeText.model, "board_id"))
_policies = compiled_once(Policy, lambda _: Policy.model.filter(retention_days__isnull=False))


async def enforce_retention(store: Store) -> None:
    """One batch a pass, and none from a board that is locked, so that this never holds up the clock's other duties."""
    policies = await _policies(store.read.select, store.now())
    if policies and (expired := await store.read.on_indexes(partial(_expired, policies, store.now()))):
        async with locking_boards(store, {each.guard_id for each in expired}, wait=False) as (connection, locked):
            await delete(connection, [each for each in expired if each.guard_id in locked])


async def _expired(policies: list[Policy], now: datetime, select: Select) -> list[ContentRow]:
    """Organizations that keep content equally long share a statement."""
    by_days: dict[int, list[str]] = {}
    for policy in policies:
        by_days.setdefault(policy.retention_days or 0, []).append(policy.id)
    expired: list[ContentRow] = []
    for days, ids in by_days.items():
        for start, (model, guard) in product(range(0, len(ids), _ORGANIZATIONS_A_STATEMENT), _KINDS):
            some = ids[start : start + _ORGANIZATIONS_A_STATEMENT]
            old = model.filter(organization_id__in=some, created_at__lte=now - timedelta(days=days))
            oldest = old.order_by("organization_id", "created_at").limit(_BATCH)
            expired += await fetch(select, ContentRow, oldest.values("id", guard_id=guard))
            if len(expired) >= 2 * _BATCH:
                return expired
    return expired
