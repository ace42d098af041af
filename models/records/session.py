from datetime import datetime
from enum import auto
from typing import Annotated, Any

import msgspec

from wakeboard.models.ids import board_of
from wakeboard.models.records.note import NoteScope
from wakeboard.models.storage.columns import BigInt, Column, References, table
from wakeboard.models.storage.rows import Choice, Record, Row

# The largest integer that JSON clients hold exactly. Sums stop here.
MOST_USAGE = 2**53 - 1
# The keys of `metadata` that the server writes, and by which it knows a wake or a scheduled run.
RESERVED_METADATA = ("board", "schedule_id")


class SessionStatus(Choice):
    QUEUED = auto()
    RUNNING = auto()
    COMPLETED = auto()
    FAILED = auto()
    CANCELLED = auto()


class SessionCause(Choice):
    WAKE = auto()
    DIGEST = auto()
    SCHEDULE = auto()
    REVIEW = auto()
    DELEGATION = auto()
    MANUAL = auto()


class WakeReason(Choice):
    ASSIGNED = auto()
    # Somebody moved it back to todo.
    RETURNED = auto()
    BLOCKERS_DONE = auto()
    SENT_BACK = auto()
    BUDGET_RESTORED = auto()
    # A person replied: to a card that was parked or being worked on, to its question, or to finished work.
    REPLY = auto()
    ANSWER = auto()
    CHANGES_REQUESTED = auto()
    # Its last run was interrupted.
    RETRY = auto()
    # Its last run met a limit, or the agent could not work.
    COOLDOWN = auto()


class Usage(Row, frozen=True):
    tokens: int = 0
    micro_usd: int = 0


class NoteRead(msgspec.Struct, frozen=True):
    """One time that a session read notes."""

    at: datetime
    scope: NoteScope
    # How many notes it was shown, whole or in summary, and the number of the newest of them.
    count: int
    newest: int | None


@table(
    "sessions",
    indexes=[
        ("organization_id", "id"),
        ("organization_id", "status", "id"),
        ("agent_id", "id"),
        ("card_id", "id"),
        ("root_id", "id"),
    ],
)
class Session(Record, frozen=True, kw_only=True):
    holds_content = True

    organization_id: Annotated[str, References("Organization")]
    agent_id: Annotated[str, References("Agent", db_constraint=False)]
    agent: Annotated[str, Column(attribute="agent_name")]
    status: SessionStatus = SessionStatus.QUEUED
    cause: SessionCause
    # Why the clock woke it on its card. None for other sessions, and for those from before this was kept.
    wake_reason: WakeReason | None = None
    message: str | None
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
    # The board on which its events are recorded, and the card to which its usage is counted.
    board_id: Annotated[str | None, References("Board", db_constraint=False)]
    card_id: Annotated[str | None, References("Card", db_constraint=False)] = None
    # The card that it has claimed since, if it has gone on to another.
    later_card_id: Annotated[str | None, References("Card", db_constraint=False)] = None
    # The cards whose `runs` name it.
    held_cards: tuple[str, ...] = ()

    parent_id: Annotated[str | None, References("Session", db_constraint=False)] = None
    root_id: Annotated[str, References("Session", db_constraint=False)]
    root_agent_id: Annotated[str, References("Agent", db_constraint=False)]
    depth: int = 0
    # On a root: how many sessions its tree has.
    tree_size: int = 1
    has_children: bool = False
    labels: tuple[str, ...] = ()
    shadow: bool = False
    subject: str | None = None

    # The gateway's key and its attempt, by which a repeated start is recognized.
    started_by: str | None = None
    attempt: str | None = None
    token_hash: str | None = None
    # It outlasts the session while a card waits for the run to stop: see stopping.py.
    lease_until: datetime | None = None
    stop_reason: str | None = None
    # The name, at the time, of the person, key or agent whose write cancelled it.
    stopped_by: str | None = None
    result: str | None = None
    tokens: BigInt = 0
    micro_usd: BigInt = 0
    # The part of its usage that colleagues spent answering it, which its gateway's totals do not include.
    answer_tokens: BigInt = 0
    answer_micro_usd: BigInt = 0
    cards_created: Annotated[int, Column(db_default=0)] = 0
    questions_asked: int = 0
    questions_received: int = 0
    # Its latest reads of notes, oldest first.
    note_reads: tuple[NoteRead, ...] | None = None
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def lock_id(self) -> str:
        """An agent with no seat still has its own board's row to lock."""
        return self.board_id or board_of(self.agent_id)

    @property
    def started_for(self) -> str | None:
        """The card of a wake, a review or a scheduled run. Other sessions get one by a claim or from a parent."""
        return self.card_id if "board" in self.metadata else None

    @property
    def present_card_id(self) -> str | None:
        """The card that it works on now, whose budget it spends and which its new children get."""
        return self.later_card_id or self.card_id

    @property
    def card_ids(self) -> list[str]:
        """Every card that its run may be at work on."""
        return [card_id for card_id in dict.fromkeys((*self.held_cards, self.card_id)) if card_id]

    @property
    def reviewer(self) -> str | None:
        return self.agent if self.cause is SessionCause.REVIEW else None

    @property
    def live(self) -> bool:
        return self.ended_at is None

    @property
    def usage(self) -> Usage:
        return Usage(self.tokens, self.micro_usd)
