from datetime import datetime, timedelta
from typing import NamedTuple

from wakeboard.models import text
from wakeboard.models.access.tokens import hash_token, new_token
from wakeboard.models.errors import Unauthenticated
from wakeboard.models.named_queries.sign_in import CODE_PREFIX
from wakeboard.models.organizations.commands import NewKey, issue_key
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.store import Store

LIFETIME = timedelta(minutes=10)
# A browser that is lost or left behind never signs out.
BROWSER_KEY_LIFETIME = timedelta(days=30)
# What the dashboard needs and no more: a browser's key can neither issue keys nor run sessions.
# A person may force a card past all its gates. Recording a check does less, and leaves the other gates standing.
BROWSER_SCOPES = (Scope.AGENTS_READ, Scope.AGENTS_WRITE, Scope.CHECKS_WRITE, Scope.CONTENT_READ)

_ISSUE = """WITH expired AS (DELETE FROM sign_in_codes WHERE expires_at <= $5)
INSERT INTO sign_in_codes (code_hash, issuer_key_id, person, expires_at) VALUES ($1, $2, $3, $4)"""
_USE_UP = "DELETE FROM sign_in_codes WHERE code_hash = $1 AND expires_at > $2 RETURNING true"


class SignInCode(NamedTuple):
    code: str
    expires_at: datetime


async def create_sign_in_code(store: Store, caller: Caller, *, person: str) -> SignInCode:
    caller.require(Scope.ADMIN)
    text.check_filled("person", person, text.NAME)
    issued = SignInCode(new_token(CODE_PREFIX), store.now() + LIFETIME)
    await _run(store, _ISSUE, hash_token(issued.code), caller.key_id, person, issued.expires_at, store.now())
    return issued


async def redeem_sign_in_code(store: Store, caller: Caller, *, name: str) -> NewKey:
    """The caller is the code. Of several who redeem it at once, the one whose delete finds the row gets the key."""
    text.check_filled("name", name, text.NAME)
    if not await _run(store, _USE_UP, caller.token_hash, store.now()):
        raise Unauthenticated("Send an unused sign-in code as the bearer token.")
    until = store.now() + BROWSER_KEY_LIFETIME
    return await issue_key(store, caller.organization_id, name, BROWSER_SCOPES, person=caller.name, expires_at=until)


async def _run(store: Store, sql: str, *arguments: object) -> object:
    async with store.read.callers_connection() as connection:
        return await connection.fetchval(sql, *arguments)
