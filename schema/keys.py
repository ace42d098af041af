from datetime import datetime

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.organizations import commands, queries
from wakeboard.models.records.key import Key
from wakeboard.models.storage.paging import Page
from wakeboard.schema.connections import KeyConnection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import After, First, field, given, input_type, optional, payload, plain, shows
from wakeboard.schema.results import mutation


@shows(Key)
class KeyType:
    """An operator's, script's or gateway's way in. Its token is not stored."""

    id: ID = plain("A key_ id.")
    name: str = plain("What it is for.")
    scopes: list[str] = plain("What it may do.")
    person: str | None = plain("The person to whom it was issued.")
    agents: list[str] | None = plain("The only agents whose sessions it may run. Null is all of them.")
    created_at: datetime = plain("When it was issued.")
    expires_at: datetime | None = plain("When it stops working. Only a key from a sign-in code does.")


@input_type
class CreateKeyInput:
    """A new key."""

    name: str = plain("What it is for.")
    scopes: list[str] = plain("Of agents:read, agents:write, sessions:write, checks:write, content:read and admin.")
    person: str | None = optional("With this, the key's writes are signed with a usr_ id and this name.")
    agents: list[str] | None = optional("With this, it runs only these agents' sessions.")


@input_type
class RevokeKeyInput:
    """A key to revoke."""

    key_id: ID = plain("Its key_ id.")


@payload
class KeyCreated:
    """The key was issued."""

    key_id: ID = plain("Its id, by which to revoke it.")
    token: str = plain("Its secret. This is the only time that it is shown.")


@payload
class KeyRevoked:
    """The key no longer works."""

    key_id: ID = plain("Its id.")


@field(KeyConnection)
async def keys(info: Info, first: First = None, after: After = None) -> Page[Key]:
    """The keys in force, oldest first. For an admin."""
    return await queries.list_keys(info.context.store, info.context.caller, first=first, after=after)


@mutation(no.InvalidInput)
async def create_key(info: Info, input: CreateKeyInput) -> KeyCreated:
    """Issue a key. For an admin."""
    key = await commands.create_key(info.context.store, info.context.caller, **given(input))
    return KeyCreated(key_id=ID(key.id), token=key.token)


@mutation(no.InvalidInput)
async def revoke_key(info: Info, input: RevokeKeyInput) -> KeyRevoked:
    """Revoke a key and close its subscriptions. For an admin, or for the key itself."""
    key = await commands.revoke_key(info.context.store, info.context.caller, **given(input))
    return KeyRevoked(key_id=ID(key.id))
