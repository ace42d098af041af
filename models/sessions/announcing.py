"""Tells gateways of queued sessions. Announcing a new one costs the same however long the queue is."""

import asyncio
from collections.abc import AsyncGenerator, Collection

from wakeboard.models.errors import Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.feed.loading import LOADED_AT_ONCE
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.session import Session
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

_MOST_NEWS = 1_000


class _Queued(Row, frozen=True):
    id: str
    agent: str
    # Changes each time its start is refused.
    attempt: str | None


# One that is known to be over budget, or waits for a run to stop, is left out, and so is announced when it can start.
# So is one whose agent is cooling down.
_CAN_START = """status = 'QUEUED' AND NOT EXISTS (
    SELECT FROM agents payer WHERE id IN (s.agent_id, s.root_agent_id) AND budget IS NOT NULL AND (
        SELECT out_of_budget ? payer.name FROM boards
        WHERE id = 'brd' || substr(coalesce(payer.seat_owner_id, payer.id), 4)) OFFSET 0)
    AND NOT EXISTS (
        SELECT FROM agents own WHERE id = s.agent_id AND (
            SELECT cooldowns -> own.name ->> 'phase' IN ('WAITING', 'PROBING') FROM boards
            WHERE id = 'brd' || substr(coalesce(own.seat_owner_id, own.id), 4)) OFFSET 0)
    AND (parent_id IS NOT NULL OR NOT EXISTS (
        SELECT FROM cards, jsonb_each_text(CASE jsonb_typeof(stopping) WHEN 'object' THEN stopping END) run
        WHERE id = s.card_id
        AND run.value IS NOT DISTINCT FROM CASE WHEN s.cause = 'REVIEW' THEN s.agent END OFFSET 0))"""
_QUEUE = NamedQuery(
    _Queued,
    f"SELECT id, agent, attempt FROM sessions s WHERE organization_id = wanted.id AND {_CAN_START} ORDER BY id",
    id="text",
)
_STARTABLE = NamedQuery(
    Session, f"SELECT * FROM (SELECT * FROM sessions WHERE id = wanted.id OFFSET 0) s WHERE {_CAN_START}", id="text"
)


class _News:
    """The ids that signals have named since the last look, or None if the whole queue must be read."""

    def __init__(self) -> None:
        self._ids: list[str] | None = None
        self._arrived = asyncio.Event()
        self._arrived.set()

    def hear(self, message: bytes) -> None:
        if message and self._ids is not None and len(self._ids) < _MOST_NEWS:
            self._ids += message.decode().split()
        else:
            self._ids = None
        self._arrived.set()

    async def take(self) -> list[str] | None:
        await self._arrived.wait()
        self._arrived.clear()
        ids, self._ids = self._ids, []
        return ids


async def follow_queue(store: Store, caller: Caller, agents: Collection[str] | None) -> AsyncGenerator[Session, None]:
    """The sessions that wait for a gateway now, then each new one. Close it with `aclosing`."""
    caller.require(Scope.SESSIONS_WRITE)
    names = caller.agents
    if agents is not None:
        names = frozenset(name for name in map(fold, agents) if names is None or name in names)
    announced: set[_Queued] = set()

    def is_news(row: _Queued) -> bool:
        return row not in announced and (names is None or fold(row.agent) in names)

    news = _News()
    with store.bus.listening(topics.queue_of(caller.organization_id), news.hear):
        while True:
            ids = await news.take()
            try:
                if ids is None:
                    queued = await store.read.all(_QUEUE(caller.organization_id))
                    announced.intersection_update(queued)
                    ids = [row.id for row in queued if is_news(row)]
                for start in range(0, len(ids), LOADED_AT_ONCE):
                    queries = map(_STARTABLE, ids[start : start + LOADED_AT_ONCE])
                    for found in await asyncio.gather(*map(store.read.all, queries)):
                        for session in found:
                            if is_news(row := _Queued(session.id, session.agent, session.attempt)):
                                announced.add(row)
                                store.remember_location(SESSION(session.id), session)
                                yield session
            except Unavailable:
                continue  # The bus's backstop asks for the whole queue again.
