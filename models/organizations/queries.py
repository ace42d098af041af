from tortoise.expressions import Q

from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.key import Key
from wakeboard.models.records.organization import Organization
from wakeboard.models.storage.paging import Page
from wakeboard.models.storage.querysets import fetch, fetch_page
from wakeboard.models.store import Store


async def list_keys(store: Store, caller: Caller, *, first: int | None = None, after: str | None = None) -> Page[Key]:
    caller.require(Scope.ADMIN)
    keys = Key.model.filter(organization_id=caller.organization_id, revoked_at=None)
    in_force = keys.filter(Q(expires_at=None) | Q(expires_at__gt=store.now()))
    return await fetch_page(store.read.select, Key, in_force, "keys", first, after)


async def all_organizations(store: Store) -> list[Organization]:
    """Checks no rights. It is for commands that connect to the database directly."""
    return await fetch(store.read.select, Organization, Organization.model.all().order_by("created_at"))
