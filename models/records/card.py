from datetime import datetime
from enum import auto
from operator import attrgetter
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from wakeboard.models.records.caller import Actor
from wakeboard.models.records.change import Change
from wakeboard.models.records.gate import Gate, Risk, Stage, Stop
from wakeboard.models.records.recovery import Recovery
from wakeboard.models.records.reply import PersonQuestion, Replies
from wakeboard.models.records.session import WakeReason
from wakeboard.models.records.source import Source
from wakeboard.models.records.tracking import IN_SNAPSHOT, TRACKED, snapshot_fields, tracked_fields
from wakeboard.models.storage.columns import BigInt, Column, References, table
from wakeboard.models.storage.rows import Choice, Record


class CardStatus(Choice):
    TODO = auto()
    DOING = auto()
    BLOCKED = auto()
    DONE = auto()


class Outcome(Choice):
    COMPLETED = auto()
    CANCELLED = auto()


class ParkReason(Choice):
    # A person or an agent blocked it.
    BY_HAND = auto()
    # Its run ended with the card open, in a way that is not retried.
    RUN_ENDED = auto()
    RETRIES_USED = auto()
    # It has met nothing but cooldowns for too long.
    COOLDOWN_LIMIT = auto()
    WAKE_LIMIT = auto()
    OVER_BUDGET = auto()
    NOT_SEATED = auto()
    AGENT_DELETED = auto()
    BLOCKER_CANCELLED = auto()
    # A gate stopped it, and `gate.blocked_reason` says which.
    GATE = auto()
    # Its reviewers are missing, cannot start, or gave no verdict.
    NO_REVIEW = auto()
    # Its agent has asked a person something, which is the card's `question`.
    QUESTION = auto()
    # It was finished, but its work could not be committed.
    UNCOMMITTED = auto()
    # The landing queue has sent it back for a conflict too often.
    CONFLICTS = auto()
    # A person refused to approve its change.
    REJECTED = auto()


class Run(msgspec.Struct, frozen=True):
    """A live session that was woken on a card, claimed it, or assigned it to itself."""

    agent: str
    started: bool


@table("cards", unique=[("board_id", "number")])
class Card(Record, frozen=True, kw_only=True):
    organization_id: Annotated[str, References("Organization", db_constraint=False)]
    board_id: Annotated[str, References("Board")]
    # One more than the board's card before it, and so at most its creation event's. Old ones have gaps.
    number: Annotated[BigInt, IN_SNAPSHOT]
    title: Annotated[str, TRACKED, IN_SNAPSHOT]
    body: Annotated[str, TRACKED] = ""
    note: Annotated[str | None, TRACKED, IN_SNAPSHOT] = None
    status: Annotated[CardStatus, TRACKED, IN_SNAPSHOT] = CardStatus.TODO
    outcome: Annotated[Outcome | None, TRACKED, IN_SNAPSHOT] = None
    assignee: Annotated[str | None, TRACKED, IN_SNAPSHOT] = None
    # Set when the card was left unassigned because this agent was deleted.
    deleted_assignee: str | None = None
    priority: Annotated[int, TRACKED, IN_SNAPSHOT] = 0
    labels: Annotated[tuple[str, ...], TRACKED, IN_SNAPSHOT] = ()
    parent_id: Annotated[str | None, TRACKED, References("Card", db_constraint=False)] = None
    metadata: Annotated[dict[str, Any], TRACKED] = msgspec.field(default_factory=dict)
    # All the cards that it was made to wait on, and those of them that are still open.
    blockers: Annotated[tuple[str, ...], TRACKED] = ()
    blocked_by: Annotated[tuple[str, ...], TRACKED, IN_SNAPSHOT] = ()
    # Why a blocked card needs the owner or a person. None while it merely waits on blockers.
    parked_because: Annotated[str | None, TRACKED] = None
    # The same for a program. None on a card that was parked before this was kept.
    park_reason: ParkReason | None = None
    question: PersonQuestion | None = None
    replies: Replies | None = None
    # The schedule whose standing card this is.
    schedule_id: Annotated[str | None, References("Schedule", db_constraint=False)] = None
    # Only on a gated card. `expires_at` is when it runs out of time or tokens, for the sweep's index.
    gate: Gate | None = None
    expires_at: datetime | None = None
    # Only once a gateway has given it a git branch.
    change: Change | None = None
    # Only on a card that a sync has made for something in another system.
    source: Source | None = None

    woken_session_id: Annotated[str | None, TRACKED, References("Session", db_constraint=False)] = None
    # The live session that is responsible for the card: the one that claimed it, else the one woken on it.
    session_id: Annotated[str | None, References("Session", db_constraint=False)] = None
    runs: dict[str, Run] = msgspec.field(default_factory=dict)
    # Sessions that have ended or handed it on, whose runs may still be at work on it. A review's has its agent.
    stopping: dict[str, str | None] = msgspec.field(default_factory=dict)
    # Its session could not claim it through no fault of its own, so that session's end clears the wake.
    claim_deferred: bool = False
    wake_count: Annotated[int, TRACKED] = 0
    # What counts against the wake limit, since a key last wrote the status or assignee.
    wakes_spent: int = 0
    at_wake_limit: bool = False
    # An agent unparked it, and that has not yet been counted against the wake limit by a wake or a claim.
    revived: bool = False
    # The wakes that followed a blocker's completion, which have a limit of their own.
    progress_wakes: Annotated[int, Column(db_default=0)] = 0
    # Why it will next be woken. The wake moves this to its session.
    wake_reason: WakeReason | None = None
    recovery: Recovery | None = None
    # When its back-off ends or, if it is parked for its agent's budget, when that period does.
    retry_at: datetime | None = None

    # On a top-level card: how many cards agents have created below it, at any depth.
    cards_below: Annotated[int, Column(db_default=0)] = 0

    reported_status: Annotated[CardStatus | None, TRACKED] = None
    # The number of the event that no digest has reported to the board's owner yet.
    unreported_since: BigInt | None = None
    # Worked out on each change (see waiting.py) and stored, so that the sweep can find such cards by an index.
    ready: bool = False
    in_flight: bool = False

    version: Annotated[int, IN_SNAPSHOT] = 1
    created_by_id: str
    created_by_name: str
    created_at: datetime
    updated_at: datetime
    started_at: datetime | None = None
    completed_at: datetime | None = None
    # Only on a done card, which is then left out of its board's lists and counts.
    archived_at: datetime | None = None

    @classmethod
    def stand_ins(cls, stored: dict[str, Any], damaged: set[str]) -> dict[str, Any]:
        """What was stored moves into the metadata, where people see it and the next write keeps it."""
        holder = {stored["session_id"]: Run(stored["assignee"] or "", True)} if stored["session_id"] else {}
        known: dict[str, Any] = dict.fromkeys(("question", "replies", "recovery", "change", "source"))
        known |= {"runs": holder, "stopping": {}, "gate": stored["gate"] and _unplanned_gate(stored)}
        found = {name: known[name] for name in damaged & known.keys()}
        return found | {"metadata": stored["metadata"] | {f"unreadable_{name}": stored[name] for name in found}}

    @property
    def lock_id(self) -> str:
        return self.board_id

    @property
    def parked(self) -> bool:
        return self.parked_because is not None

    @property
    def archived(self) -> bool:
        return self.archived_at is not None

    def is_parked_only_for(self, reason: ParkReason) -> bool:
        """A gated card may have run out of time or tokens as well."""
        return self.park_reason is reason and (self.gate is None or self.gate.blocked_reason == Stop.PARKED)

    @property
    def awaits_another_try(self) -> bool:
        """Whether its next wake only repeats a run that failed."""
        return self.wake_reason in (WakeReason.RETRY, WakeReason.COOLDOWN)

    @property
    def awaits_wake_for_reply(self) -> bool:
        return self.wake_reason in (WakeReason.REPLY, WakeReason.ANSWER, WakeReason.CHANGES_REQUESTED)

    @property
    def unread_reply_ids(self) -> tuple[str, ...]:
        return self.replies.unread_ids if self.replies else ()

    @property
    def handed_in(self) -> bool:
        """Whether it has been moved to done, and waits for its work to be committed or to land."""
        return self.change is not None and self.change.handed_in_at is not None

    @property
    def is_submitted(self) -> bool:
        """Whether the work is out of its agent's hands: handed in, or with its reviewers."""
        return self.handed_in or (self.gate is not None and self.gate.submitted_at is not None)

    @property
    def stage(self) -> Stage | None:
        return self.gate.stage if self.gate else None

    @property
    def created_by(self) -> Actor:
        return Actor(self.created_by_id, self.created_by_name)

    @property
    def snapshot(self) -> "CardSnapshot":
        return CardSnapshot(*_snapshot_values(self))

    def stopping_before(self, reviewer: str | None = None) -> str | None:
        """The session whose run must stop before the next one starts. Each reviewer follows only itself."""
        return min((session_id for session_id, other in self.stopping.items() if other == reviewer), default=None)


def _unplanned_gate(stored: dict[str, Any]) -> Gate:
    """With no plan or approval, and the highest risk. It keeps what a constraint on the table guarantees."""
    gate = stored["gate"]
    texts = {name: str(gate[name]) for name in ("artifact", "blocked_reason") if gate.get(name) is not None}
    workers = (stored["assignee"],) if stored["assignee"] else ()
    return msgspec.structs.replace(Gate(stage=Stage(gate["stage"]), risk=Risk.CRITICAL, workers=workers), **texts)


# The long texts, which a list loads only for a reader that wants them.
PROSE_FIELDS = ("body", "note")

# The fields whose changes history lists, and which raise the card's version.
TRACKED_FIELDS = tracked_fields(Card, parked_because="parked")

_SNAPSHOT_FIELDS: list[Any] = [
    ("card_id", str),
    # SQL over stored events reads these two, so a snapshot holds them even when they have their default.
    *snapshot_fields(Card, always_written=("status", "version")),
    ("parked", bool, False),
    ("stage", Stage | None, None),
    ("archived", bool, False),
]

if TYPE_CHECKING:

    class CardSnapshot(msgspec.Struct, frozen=True):
        """A card as one of its events left it."""

        def __init__(self, *values: Any) -> None: ...
        def __getattr__(self, name: str) -> Any: ...
else:
    CardSnapshot = msgspec.defstruct("CardSnapshot", _SNAPSHOT_FIELDS, module=__name__, frozen=True, omit_defaults=True)

_snapshot_values = attrgetter("id", *CardSnapshot.__struct_fields__[1:])
