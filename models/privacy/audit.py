"""The audit log: which key saw, or had deleted, which content. It holds no content itself."""

from datetime import datetime

from wakeboard.models.ids import new_id
from wakeboard.models.records.audit import AuditAction, AuditEntry
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.where import Where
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
    size = page_size(first)
    where = Where().add("organization_id = {0}", caller.organization_id).add("target_id = {0}", target_id)
    where.add("action = ANY({0}::text[])", actions).add("{0} IN (actor_id, key_id)", actor_id)
    where.add("at >= {0}", since).add("at < {0}", until).add("id < {0}", read_position(after, "audit", "") or None)
    sql = f"SELECT * FROM audit_log WHERE {where} ORDER BY id DESC LIMIT {where.bind(size + 1)}"
    entries = await store.read.select(AuditEntry, sql, *where.arguments)
    return page_of(entries, size, after, lambda entry: make_cursor("audit", entry.id))
