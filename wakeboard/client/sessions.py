"""`client.sessions`: runs of agents, and the calls with which a gateway runs them."""

import os
from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

import msgspec

from wakeboard.client.errors import ClientError
from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import CardWithUsage, QueuedSession, Refusal, Session, SessionStarted, SessionStatus, Usage


class SessionCalls(Calls[Mode]):
    @call
    async def get(self, session_id: str) -> Session | None:
        return await self._link.fetch(Session, "($id: ID!)", "session(id: $id)", {"id": session_id})

    @call
    async def briefing(self, session_id: str) -> str | None:
        """All that the run needs in order to start. None if the caller may not read the session's message."""
        document = "query($id: ID!) { session(id: $id) { briefing } }"
        found = (await self._link.execute(document, {"id": session_id}, repeatable=True))["session"]
        return msgspec.convert(found and found["briefing"], str | None)

    @stream
    def all(
        self, *, agent: str | None = None, status: Sequence[SessionStatus] | None = None, newest_first: bool = False
    ) -> AsyncGenerator[Session, None]:
        filters = {"agent": ("String", agent), "status": ("[SessionStatus!]", status)}
        return self._link.records(Session, "sessions", filters | {"newestFirst": ("Boolean!", newest_first)})

    @stream
    def of_card(self, card_id: str) -> AsyncGenerator[Session, None]:
        return self._link.records(Session, "sessions", {}, ("card", card_id))

    @stream
    def tree_cards(self, session_id: str) -> AsyncGenerator[CardWithUsage, None]:
        """The cards of its board that its tree was started on, created, moved or assigned."""
        return self._link.records(CardWithUsage, "treeCards", {}, ("session", session_id))

    @stream
    def queued(
        self, agents: Sequence[str] | None = None, *, on_outage: Callable[[ClientError], None] | None = None
    ) -> AsyncGenerator[QueuedSession, None]:
        """The sessions that wait for a gateway, then each new one. After an outage, queued ones are sent again."""
        return self._link.follow(QueuedSession, "sessionQueued", {"agents": ("[String!]", agents)}, on_outage)

    @call
    async def create(
        self,
        agent: str,
        message: str,
        *,
        parent_id: str | None = None,
        labels: Sequence[str] | None = None,
        shadow: bool | None = None,
        subject: str | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> Session | Refusal:
        input = given(agent=agent, message=message, parentId=parent_id, labels=labels, shadow=shadow, subject=subject)
        return await self._link.change(Session, "createSession", input | given(metadata=metadata))

    @call
    async def start(self, session_id: str, attempt: str | None = None) -> SessionStarted | Refusal:
        """Take a queued session. Pass the same `attempt` to repeat a call whose reply never came."""
        input = {"sessionId": session_id, "attempt": attempt or os.urandom(16).hex()}
        return await self._link.mutate_for(SessionStarted, "startSession", input, repeatable=True)

    @call
    async def heartbeat(self, session_id: str, usage: Usage | None = None) -> Session | Refusal:
        """Renew the lease and report the totals so far. A `session_ended` refusal means: stop the run."""
        return await self._link.change(Session, "heartbeat", given(sessionId=session_id, usage=usage), repeatable=True)

    @call
    async def end(
        self,
        session_id: str,
        stop_reason: str = "end_turn",
        *,
        result: str | None = None,
        usage: Usage | None = None,
        retry_at: datetime | None = None,
    ) -> Session | Refusal:
        """With `rate_limited`, `retry_at` says when the limit ends."""
        input = given(
            sessionId=session_id,
            stopReason=stop_reason,
            result=result,
            usage=usage,
            retryAt=retry_at and retry_at.isoformat(),
        )
        return await self._link.change(Session, "endSession", input, repeatable=True)

    @call
    async def cancel(self, session_id: str) -> Session | Refusal:
        return await self._link.change(Session, "cancelSession", {"sessionId": session_id})
