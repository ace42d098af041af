"""An organization's settings for its content."""

import secrets

from msgspec.structs import replace

from wakeboard.models.privacy.audit import audit
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import SYSTEM, Caller, Scope
from wakeboard.models.records.privacy_policy import Policy
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

_MOST_DAYS = 36_500


_POLICY = NamedQuery(Policy, "SELECT * FROM policies WHERE id = wanted.id", id="text")


async def policy_of(store: Store, organization_id: str) -> Policy:
    found = await store.read.one(_POLICY(organization_id))
    return found or await store.write(SYSTEM, organization_id, lambda uow: _ensure(uow, organization_id))


async def retention_days(store: Store, caller: Caller) -> int | None:
    caller.require(Scope.ADMIN)
    return (await policy_of(store, caller.organization_id)).retention_days


async def set_retention(store: Store, caller: Caller, *, days: int | None) -> int | None:
    """None keeps notes and questions for ever."""
    caller.require(Scope.ADMIN)
    if days is not None and not 1 <= days <= _MOST_DAYS:
        raise InvalidInput(f"Retention is 1 to {_MOST_DAYS:,} days, or null for no limit.", "days")

    def rule(uow: UnitOfWork) -> int | None:
        policy = _ensure(uow, caller.organization_id)
        if policy.retention_days != days:
            uow.put(replace(policy, retention_days=days))
            audit(uow, AuditAction.RETENTION_SET, policy.id, f"{days} days" if days else "no limit")
        return days

    return await store.write(caller, caller.organization_id, rule)


def _ensure(uow: UnitOfWork, organization_id: str) -> Policy:
    found = uow.get(_POLICY(organization_id))
    return found or uow.put(Policy(id=organization_id, digest_secret=secrets.token_hex(32)))
