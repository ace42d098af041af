"""An organization's settings for its content."""

import secrets

from msgspec.structs import replace

from wakeboard.models.privacy.audit import audit
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import SYSTEM, Caller, Scope
from wakeboard.models.records.privacy_policy import DEFAULT_OUTPUT_DAYS, Policy
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

_MOST_DAYS = 36_500
OUTPUT_DAYS = f"least(coalesce(output_days, {DEFAULT_OUTPUT_DAYS}), retention_days)"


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


async def output_retention_days(store: Store, caller: Caller) -> int:
    caller.require(Scope.ADMIN)
    return _output_days(await policy_of(store, caller.organization_id))


async def set_output_retention(store: Store, caller: Caller, *, days: int) -> int:
    caller.require(Scope.ADMIN)
    if not 1 <= days <= _MOST_DAYS:
        raise InvalidInput(f"Output is kept for 1 to {_MOST_DAYS:,} days.", "days")

    def rule(uow: UnitOfWork) -> int:
        policy = _ensure(uow, caller.organization_id)
        if policy.output_days != days:
            policy = uow.put(replace(policy, output_days=days))
            audit(uow, AuditAction.RETENTION_SET, policy.id, f"output: {days} days")
        return _output_days(policy)

    return await store.write(caller, caller.organization_id, rule)


def _output_days(policy: Policy) -> int:
    """Output can hold any note or question that its run saw, so it must not outlast those. OUTPUT_DAYS is its SQL."""
    return min(policy.output_days or DEFAULT_OUTPUT_DAYS, policy.retention_days or _MOST_DAYS)


def _ensure(uow: UnitOfWork, organization_id: str) -> Policy:
    found = uow.get(_POLICY(organization_id))
    return found or uow.put(Policy(id=organization_id, digest_secret=secrets.token_hex(32)))
