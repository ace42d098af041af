"""The audit log: which key saw, or had deleted, which content. It holds no content itself."""

from datetime import datetime

from tortoise.expressions import Q

from wakeboard.models.ids import new_id
from wakeboard.models.records.audit import AuditAction, AuditEntry
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.storage.paging import Page
from wakeboard.models.storage.querysets import fetch_page, given
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


def audit(uow: UnitOfWork, action: AuditAction, target_id: str, detail: str | None = None) -> None:
    caller = uow.caller
    assert caller.key_id
    uow.append(
        AuditEntry(
            id=new_id("aud"),
            organization_id=caller.organization_id,
            actor_id=caller.id,
            actor_name=caller.name,
            key_id=caller.key_id,
            action=action,
            target_id=target_id,
            detail=detail,
            at=uow.now,
        )
    )


async def list_audit_log(
    store: Store,
    caller: Caller,
    *,
    actions: list[AuditAction] | None = None,
    actor_id: str | None = None,
    target_id: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    first: int | None = None,
    after: str | None = None,
) -> Page[AuditEntry]:
    """Newest first."""
    caller.require(Scope.ADMIN)
    entries = AuditEntry.model.filter(**given(organization_id=caller.organization_id, target_id=target_id))
    entries = entries.filter(**given(action__in=actions and set(actions), at__gte=since, at__lt=until))
    if actor_id is not None:
        entries = entries.filter(Q(**given(actor_id=actor_id, key_id=actor_id), join_type="OR"))
    return await fetch_page(store.read.select, AuditEntry, entries, "audit", first, after, newest_first=True)
