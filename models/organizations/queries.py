from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.key import IN_FORCE, Key
from wakeboard.models.records.organization import Organization
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.store import Store

_KEYS = f"SELECT * FROM keys WHERE organization_id = $1 AND id > $2 AND {IN_FORCE} ORDER BY id LIMIT $3"


async def list_keys(store: Store, caller: Caller, *, first: int | None = None, after: str | None = None) -> Page[Key]:
    caller.require(Scope.ADMIN)
    size = page_size(first)
    keys = await store.read.select(Key, _KEYS, caller.organization_id, read_position(after, "keys", ""), size + 1)
    return page_of(keys, size, after, lambda key: make_cursor("keys", key.id))


async def all_organizations(store: Store) -> list[Organization]:
    """Checks no rights: for those who have the database's address."""
    return await store.read.select(Organization, "SELECT * FROM organizations ORDER BY created_at")
