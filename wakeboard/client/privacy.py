"""`client.privacy`: the audit log, retention, erasure and redaction. All but `erased_sessions` need an admin key."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from datetime import datetime

from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import Actor, Record, Refusal


class AuditEntry(Record, frozen=True):
    id: str
    actor: Actor
    key_id: str
    action: str
    target_id: str
    detail: str | None
    at: datetime


class RetentionSet(Record, frozen=True):
    days: int | None


class SubjectErased(Record, frozen=True):
    sessions: int
    notes: int
    questions: int
    attachments: int


class TextRedacted(Record, frozen=True):
    records: int
    deleted_attachment_ids: list[str]
    unchecked_attachment_ids: list[str]


class PrivacyCalls(Calls[Mode]):
    @stream
    def audit_log(
        self,
        *,
        actions: Sequence[str] | None = None,
        actor_id: str | None = None,
        target_id: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> AsyncGenerator[AuditEntry, None]:
        """Newest first."""
        who = {"actions": ("[AuditAction!]", actions), "actorId": ("ID", actor_id), "targetId": ("ID", target_id)}
        when = {"since": ("DateTime", since), "until": ("DateTime", until)}
        return self._link.records(AuditEntry, "auditLog", {**who, **when})

    @call
    async def set_retention(self, days: int | None) -> RetentionSet | Refusal:
        """None keeps notes and questions for ever."""
        return await self._link.mutate_for(RetentionSet, "setRetention", {"days": days}, repeatable=True)

    @call
    async def erase(self, subject: str) -> SubjectErased | Refusal:
        return await self._link.mutate_for(SubjectErased, "eraseSubject", {"subject": subject}, repeatable=True)

    @call
    async def redact(self, text: str) -> TextRedacted | Refusal:
        """Replace the text everywhere in the organization. This cannot be undone."""
        return await self._link.mutate_for(TextRedacted, "redact", {"text": text}, repeatable=True)

    @stream
    async def erased_sessions(self) -> AsyncGenerator[str, None]:
        """For a gateway: the ids of all runs erased so far, then of each new one. After an outage they come again."""
        async with aclosing(self._link.subscribe("subscription { sessionsErased }", dict)) as results:
            async for result in results:
                for session_id in result["sessionsErased"]:
                    yield session_id
