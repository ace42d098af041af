"""Making organizations, and issuing and revoking their keys."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.access.tokens import KEY_PREFIX, hash_token, new_token
from wakeboard.models.errors import IdempotencyConflict
from wakeboard.models.feed import topics
from wakeboard.models.ids import derived_id, new_id
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import SYSTEM, Caller, Scope
from wakeboard.models.records.key import KEY, Key
from wakeboard.models.records.organization import Organization
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

_AGENTS_A_KEY = 1_000
_FIRST_ORGANIZATION = """INSERT INTO organizations (id, name, created_at)
SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM organizations) ON CONFLICT DO NOTHING RETURNING id"""


class NewOrganization(NamedTuple):
    id: str
    token: str


class NewKey(NamedTuple):
    id: str
    token: str


async def create_organization(store: Store, name: str) -> NewOrganization:
    """With no agents and one admin key. Only someone with the database's address can do this."""
    text.check_filled("name", name, text.NAME)
    row = await Organization.model.create(id=new_id("org"), name=name, created_at=store.now(), using_db=store.database)
    return await _with_admin_key(store, row.pk)


async def create_first_organization(store: Store, name: str) -> NewOrganization | None:
    """None if there is one already. Servers that start together derive the same id, so only one makes it."""
    pool = store.database.pool
    organization_id = derived_id("org", await pool.fetchval("SELECT id FROM installation"))
    created = await pool.fetchval(_FIRST_ORGANIZATION, organization_id, name, store.now())
    return await _with_admin_key(store, organization_id) if created else None


async def _with_admin_key(store: Store, organization_id: str) -> NewOrganization:
    return NewOrganization(organization_id, (await issue_key(store, organization_id, "admin", [Scope.ADMIN])).token)


async def create_key(
    store: Store,
    caller: Caller,
    *,
    name: str,
    scopes: Sequence[str],
    person: str | None = None,
    agents: Sequence[str] | None = None,
) -> NewKey:
    caller.require(Scope.ADMIN)
    return await issue_key(store, caller.organization_id, name, scopes, person, agents, by=caller)


async def issue_key(
    store: Store,
    organization_id: str,
    name: str,
    scopes: Sequence[str],
    person: str | None = None,
    agents: Sequence[str] | None = None,
    by: Caller = SYSTEM,
    expires_at: datetime | None = None,
) -> NewKey:
    """Checks no rights. It is for `create_key`, and for commands that connect to the database directly."""
    text.check_filled("name", name, text.NAME)
    if not scopes or not set(scopes) <= set(Scope):
        raise InvalidInput(f"Give one or more of these scopes: {', '.join(Scope)}.", "scopes")
    if person is not None:
        text.check_filled("person", person, text.NAME)
    text.check_count("agents", agents or (), _AGENTS_A_KEY)
    for agent in agents or ():
        text.check_filled("agents", agent, text.NAME)
    token = new_token(KEY_PREFIX)
    key = Key(
        id=new_id("key"),
        organization_id=organization_id,
        name=name.strip(),
        token_hash=hash_token(token),
        scopes=tuple(Scope(scope) for scope in dict.fromkeys(scopes)),
        person=person and person.strip(),
        person_id=person and derived_id("usr", organization_id, fold(person)),
        agents=None if agents is None else tuple(fold(agent) for agent in agents),
        created_at=store.now(),
        expires_at=expires_at,
    )
    issued_id = await store.write(by, organization_id, lambda uow: uow.put(key).id)
    if issued_id != key.id:
        raise IdempotencyConflict(
            f"This request already issued {issued_id}, whose token is not stored. Revoke it and issue another."
        )
    return NewKey(key.id, token)


async def revoke_key(store: Store, caller: Caller, *, key_id: str) -> Key:
    if key_id != caller.key_id:  # A browser signs out by revoking its own key.
        caller.require(Scope.ADMIN)

    def revoke(uow: UnitOfWork) -> Key:
        key = uow.get(KEY(key_id))
        if key is None or key.organization_id != caller.organization_id:
            raise InvalidInput(f"There is no key {text.quoted(key_id)}.", "key_id")
        uow.signal(topics.rights_of(key.organization_id))
        return uow.put(replace(key, revoked_at=key.revoked_at or uow.now))

    return await store.write(caller, caller.organization_id, revoke, expects=[KEY(key_id)])
