"""From a token to its caller. Nothing here is cached, so a revoked key fails on its very next call."""

import asyncio
from contextlib import aclosing, suppress
from dataclasses import dataclass

from wakeboard.models.access.tokens import SESSION_PREFIX, hash_token
from wakeboard.models.errors import Unauthenticated, Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.sign_in import CODE_CALLER, CODE_PREFIX
from wakeboard.models.records.caller import Caller
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.reader import reading_for
from wakeboard.models.store import Store

_KEY_CALLER = NamedQuery(
    Caller,
    """SELECT coalesce(person_id, id) AS id, coalesce(person, name) AS name, organization_id, token_hash,
              id AS key_id, scopes, agents, expires_at,
              (SELECT id FROM agents WHERE organization_id = keys.organization_id AND ceo) AS home
       FROM keys WHERE token_hash = wanted.hash
       AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())""",
    hash="text",
)
_SESSION_CALLER = NamedQuery(
    Caller,
    """SELECT s.id, s.agent AS name, s.organization_id, s.token_hash, a.seat_owner_id AS home, s.id AS session_id,
              s.agent_id, s.root_id, a.tools, s.shadow, s.status <> 'RUNNING' AS ended
       FROM sessions s JOIN agents a ON a.id = s.agent_id WHERE s.token_hash = wanted.hash""",
    hash="text",
)
_CALLER_BY_PREFIX = {SESSION_PREFIX: _SESSION_CALLER, CODE_PREFIX: CODE_CALLER}


async def authenticate(store: Store, token: str | None) -> Caller:
    """An ended session still gets its caller, which can do nothing but heartbeat and end."""
    if not token:
        raise Unauthenticated("Send a token, as `Authorization: Bearer TOKEN`.")
    named = _CALLER_BY_PREFIX.get(token[: len(SESSION_PREFIX)], _KEY_CALLER)
    callers = await store.read.all(named(hash_token(token)))
    if not callers:
        raise Unauthenticated("That token is unknown, has expired or has been revoked.")
    reading_for.set((callers[0].organization_id, callers[0].id))
    return callers[0]


@dataclass
class _Watch:
    task: asyncio.Task[None]
    waiters: int = 0


_watches: dict[tuple[Store, Caller], _Watch] = {}


async def until_revoked(store: Store, token: str, caller: Caller) -> None:
    """Return once the token no longer gives these rights. All who wait on one token share one watch."""
    watch = _watches.get((store, caller))
    if watch is None:
        watch = _watches[store, caller] = _Watch(asyncio.create_task(_watch(store, token, caller)))
    watch.waiters += 1
    seconds_left = None if caller.expires_at is None else (caller.expires_at - store.now()).total_seconds()
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.shield(watch.task), seconds_left)
    finally:
        watch.waiters -= 1
        if not watch.waiters:
            del _watches[store, caller]
            watch.task.cancel()


async def _watch(store: Store, token: str, caller: Caller) -> None:
    topic = topics.end_of(caller.session_id) if caller.session_id else topics.rights_of(caller.organization_id)
    async with aclosing(store.bus.watch(topic)) as moments:
        async for _ in moments:
            try:
                current = await authenticate(store, token)
            except Unavailable:
                continue
            except Unauthenticated:
                return
            # A key's rights are fixed. A new CEO changes its default board, but takes nothing from it.
            if current.ended or (caller.session_id and current.rights != caller.rights):
                return
