from datetime import datetime
from typing import Annotated, Any

import msgspec

from wakeboard.models.records.event import event_cursor
from wakeboard.models.records.gate_policy import Gating, Policy
from wakeboard.models.records.recovery import Cooldown
from wakeboard.models.storage.columns import BigInt, Column, References, table
from wakeboard.models.storage.rows import Record

DEFAULT_MAX_WAKES = 5
DEFAULT_MAX_CARDS = 500


class Counts(msgspec.Struct, frozen=True):
    todo: int = 0
    doing: int = 0
    blocked: int = 0
    done: int = 0
    # Open cards with no assignee.
    unassigned: int = 0
    # These are not among the done ones.
    archived: int = 0
    # Stored only after damage from outside, until a sweep has counted the cards again.
    lost: bool | msgspec.UnsetType = msgspec.UNSET


class Digest(msgspec.Struct, frozen=True, omit_defaults=True):
    """The state of the digests that tell the board's owner what changed."""

    # When the next digest is due. None if no change is waiting to be reported.
    due_at: datetime | None = None
    not_before: datetime | None = None
    # The last digest's session, while it is live.
    session_id: str | None = None
    # The cards that it listed, kept until it succeeds so that they can be listed again.
    card_ids: tuple[str, ...] = ()
    # How many more it counted without listing them.
    unlisted: int = 0
    failures: int = 0
    # Set while the cards that the last digest counted, up to this event, are still being marked as reported.
    stamping_through: int | None = None
    # The top-level cards that agents have created by themselves since work last came from outside: see goals.py.
    follow_on_cards: int = 0

    @property
    def send_at(self) -> datetime | None:
        if self.due_at is None or self.session_id:
            return None
        return max(self.due_at, self.not_before or self.due_at)


@table("boards", indexes=[("organization_id", "id")])
class Board(Record, frozen=True, kw_only=True):
    organization_id: Annotated[str, References("Organization")]
    owner_id: Annotated[str, References("Agent", db_constraint=False)]
    # Every agent has a row from the start, so that there is always something to lock. First use opens it.
    opened: bool = False
    paused: bool = False
    archived_at: datetime | None = None
    max_wakes: int = DEFAULT_MAX_WAKES
    max_cards: Annotated[int, Column(db_default=DEFAULT_MAX_CARDS)] = DEFAULT_MAX_CARDS
    counts: Counts = Counts()
    last_event: BigInt = 0
    last_event_at: datetime | None = None
    # The number of its newest card.
    last_card: Annotated[BigInt, Column(db_default=0)] = 0
    # Changes when a backup is restored, after which event numbers may be used a second time.
    era: str = ""
    # Agents known to be over budget, by name, with the end of their period.
    out_of_budget: dict[str, datetime] = msgspec.field(default_factory=dict)
    # Also by agent: its cooldown, and the cards on which its latest runs have failed in a row.
    cooldowns: Annotated[dict[str, Cooldown], Column(db_default={})] = msgspec.field(default_factory=dict)
    failed_cards: Annotated[dict[str, tuple[str, ...]], Column(db_default={})] = msgspec.field(default_factory=dict)
    # No card's `retry_at` is earlier than this.
    next_retry_at: datetime | None = None
    digest: Digest = Digest()
    # None if the board has never had gates.
    gating: Gating | None = None
    # When the clock next has work here.
    sweep_at: datetime | None = None
    created_at: datetime

    @classmethod
    def stand_ins(cls, stored: dict[str, Any], damaged: set[str]) -> dict[str, Any]:
        """The board learns most of these again as it runs. Without its policy, its gates let no card through."""
        found: dict[str, Any] = {n: {} for n in damaged & {"out_of_budget", "cooldowns", "failed_cards", "digest"}}
        if "gating" in damaged:
            found["gating"] = {"policy": {"ceiling": []}, "next_expiry": stored["created_at"]}
        if damaged & {"counts", "gating"}:
            found |= {"counts": {"lost": True}, "sweep_at": stored["created_at"]}
        return found

    @property
    def lock_id(self) -> str:
        return self.id

    @property
    def archived(self) -> bool:
        return self.archived_at is not None

    @property
    def starts_nothing(self) -> bool:
        """Whether it holds back every wake, review, digest and scheduled run."""
        return self.paused or self.archived_at is not None

    def holds_back(self, agent: str) -> bool:
        """Whether a cooldown keeps the agent from starting."""
        return agent in self.cooldowns and self.cooldowns[agent].holds_back

    @property
    def gates(self) -> Policy | None:
        return self.gating.policy if self.gating and self.gating.enabled else None

    @property
    def version(self) -> int:
        """Whatever a reader can see of the board, its cards and their comments changes only with an event."""
        return self.last_event

    @property
    def cursor(self) -> str:
        return event_cursor(self.id, self.last_event, self.era)
