from datetime import datetime
from typing import Annotated

from wakeboard.models.storage.columns import Column, References, table
from wakeboard.models.storage.rows import Record


@table(
    "schedules",
    unique=[("organization_id", "key")],
    indexes=[("organization_id", "id"), ("agent_id", "id"), ("next_fire_at",)],
)
class Schedule(Record, frozen=True, kw_only=True):
    organization_id: Annotated[str, References("Organization")]
    agent_id: Annotated[str, References("Agent")]
    agent: Annotated[str, Column(attribute="agent_name")]
    # Cleared on deletion, which frees it.
    key: str | None = None
    cron: str
    timezone: str
    prompt: str
    paused: bool = False
    # None while it is paused, and once it is deleted.
    next_fire_at: datetime | None = None
    card_id: Annotated[str | None, References("Card", db_constraint=False)] = None
    last_fired_at: datetime | None = None
    last_session_id: Annotated[str | None, References("Session", db_constraint=False)] = None
    # Why the last fire started nothing.
    skipped_because: str | None = None
    created_at: datetime
    deleted_at: datetime | None = None

    @property
    def lock_id(self) -> str:
        """The team's lock, so that no fire races with a change of its agent's seat, or with its deletion."""
        return self.organization_id

    @property
    def live(self) -> bool:
        return self.deleted_at is None
