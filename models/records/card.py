from datetime import datetime
from enum import auto
from typing import Any

import msgspec

from wakeboard.models.records.caller import Actor
from wakeboard.models.records.gate import Gate, Stage
from wakeboard.models.storage.rows import Choice, Record


class CardStatus(Choice):
    TODO = auto()
    DOING = auto()
    BLOCKED = auto()
    DONE = auto()


class Outcome(Choice):
    COMPLETED = auto()
    CANCELLED = auto()


class Run(msgspec.Struct, frozen=True):
    """A live session that was woken on a card, claimed it, or assigned it to itself."""

    agent: str
    started: bool


class CardSnapshot(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    card_id: str
    number: int
    title: str
    status: CardStatus
    version: int
    note: str | None = None
    outcome: Outcome | None = None
    assignee: str | None = None
    priority: int = 0
    labels: tuple[str, ...] = ()
    blocked_by: tuple[str, ...] = ()
    parked: bool = False
    stage: Stage | None = None


class Card(Record, frozen=True, kw_only=True):
    table = "cards"

    organization_id: str
    board_id: str
    # The number of the event that created it, so the oldest card has the lowest.
    number: int
    title: str
    body: str = ""
    note: str | None = None
    status: CardStatus = CardStatus.TODO
    outcome: Outcome | None = None
    assignee: str | None = None
    # Set when the card was left unassigned because this agent was deleted.
    deleted_assignee: str | None = None
    priority: int = 0
    labels: tuple[str, ...] = ()
    parent_id: str | None = None
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
    # All the cards that it was made to wait on, and those of them that are still open.
    blockers: tuple[str, ...] = ()
    blocked_by: tuple[str, ...] = ()
    # Why a blocked card needs the owner or a person. None while it merely waits on blockers.
    parked_because: str | None = None
    # The schedule whose standing card this is.
    schedule_id: str | None = None
    # Only on a gated card. `expires_at` is when it runs out of time or tokens, for the sweep's index.
    gate: Gate | None = None
    expires_at: datetime | None = None

    woken_session_id: str | None = None
    # The live session that answers for the card: the one that claimed it, else the one woken on it.
    session_id: str | None = None
    runs: dict[str, Run] = msgspec.field(default_factory=dict)
    # Ended sessions whose runs may still be at work on it, each with its agent if it was a review.
    stopping: dict[str, str | None] = msgspec.field(default_factory=dict)
    # Its session could not claim it through no fault of its own, so that session's end clears the wake.
    claim_deferred: bool = False
    wake_count: int = 0
    # What counts against the wake limit, since a key last wrote the status or assignee.
    wakes_spent: int = 0
    at_wake_limit: bool = False
    # An agent took it out of parking, and no wake or claim has paid for that yet.
    revived: bool = False

    reported_status: CardStatus | None = None
    # The number of the event that the owner has yet to hear of.
    unreported_since: int | None = None
    # Worked out on each change (see waiting.py) and stored, so that the sweep can find such cards by an index.
    ready: bool = False
    in_flight: bool = False

    version: int = 1
    created_by_id: str
    created_by_name: str
    created_at: datetime
    updated_at: datetime
    started_at: datetime | None = None
    completed_at: datetime | None = None

    @property
    def lock_id(self) -> str:
        return self.board_id

    @property
    def parked(self) -> bool:
        return self.parked_because is not None

    @property
    def stage(self) -> Stage | None:
        return self.gate.stage if self.gate else None

    @property
    def created_by(self) -> Actor:
        return Actor(self.created_by_id, self.created_by_name)

    @property
    def snapshot(self) -> CardSnapshot:
        return CardSnapshot(
            card_id=self.id,
            number=self.number,
            title=self.title,
            status=self.status,
            version=self.version,
            note=self.note,
            outcome=self.outcome,
            assignee=self.assignee,
            priority=self.priority,
            labels=self.labels,
            blocked_by=self.blocked_by,
            parked=self.parked,
            stage=self.stage,
        )

    def stopping_before(self, reviewer: str | None = None) -> str | None:
        """The session whose run must stop before the next one starts. Each reviewer follows only itself."""
        return min((session_id for session_id, other in self.stopping.items() if other == reviewer), default=None)


# The long texts, which a list loads only for a reader that wants them.
PROSE_FIELDS = ("body", "note")

# The fields whose changes history lists, and which raise the card's version.
TRACKED_FIELDS = (
    "title",
    "body",
    "note",
    "status",
    "outcome",
    "assignee",
    "priority",
    "labels",
    "parent_id",
    "metadata",
    "blockers",
    "blocked_by",
    "parked",
    "woken_session_id",
    "wake_count",
    "reported_status",
)
