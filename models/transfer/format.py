"""The export file's own types, so that a change to a stored record cannot change the format unnoticed.

Each is converted to and from its record by attribute name.

- For a new stored field, add it here with a default, since older files lack it. Or list it in `NOT_EXPORTED`.
- For a renamed field, rename it here too, and keep its name in the file with `msgspec.field(name="old_name")`.

Nested values, such as a card's gate, are written as the JSON that their column stores. A test holds every name that
format 1 has, including theirs.
"""

from datetime import date, datetime
from typing import Any

import msgspec

from wakeboard.models.records.agent import Agent, Budget, Colleagues
from wakeboard.models.records.attachment import Attachment, AttachmentChunk, AttachmentKind, AttachmentState
from wakeboard.models.records.board import Board, Counts, Digest
from wakeboard.models.records.caller import Tool
from wakeboard.models.records.card import Card, CardSnapshot, CardStatus, Outcome, ParkReason, Run
from wakeboard.models.records.change import Change
from wakeboard.models.records.charge import Charge
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event, EventKind, FieldChange
from wakeboard.models.records.gate import Attempt, Gate
from wakeboard.models.records.gate_policy import Gating
from wakeboard.models.records.note import Note
from wakeboard.models.records.recovery import Recovery
from wakeboard.models.records.reply import PersonQuestion, Replies
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.records.session import NoteRead, Session, SessionCause, SessionStatus, WakeReason
from wakeboard.models.records.source import Source
from wakeboard.models.storage.rows import Row

FORMAT = 1

# Stored fields that are left out on purpose. An import gives them the record's default.
NOT_EXPORTED: dict[type[Row], set[str]] = {
    # The agents may well run with other logins and limits where the file is imported.
    # Its cards tell the last number.
    Board: {"cooldowns", "failed_cards", "next_retry_at", "last_card"},
}


class ExportedEvent(msgspec.Struct, frozen=True, kw_only=True):
    board_id: str
    number: int
    era: str
    kind: EventKind
    reason: str | None
    actor_id: str
    actor_name: str
    at: datetime
    card_id: str | None
    comment_id: str | None
    session_id: str | None
    snapshot: CardSnapshot | None
    changes: tuple[FieldChange, ...]
    attempt: Attempt | None = None
    affected_ids: tuple[str, ...]
    affects: tuple[str, ...]


class ExportedComment(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    board_id: str
    card_id: str
    number: int
    author_id: str
    author_name: str
    body: str
    created_at: datetime
    attachment_ids: tuple[str, ...] | None = None
    is_reply: bool = False
    delivered_at: datetime | None = None
    question_id: str | None = None


class ExportedCard(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    organization_id: str
    board_id: str
    number: int
    title: str
    body: str = ""
    note: str | None = None
    status: CardStatus = CardStatus.TODO
    outcome: Outcome | None = None
    assignee: str | None = None
    deleted_assignee: str | None = None
    priority: int = 0
    labels: tuple[str, ...] = ()
    parent_id: str | None = None
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
    blockers: tuple[str, ...] = ()
    blocked_by: tuple[str, ...] = ()
    parked_because: str | None = None
    question: PersonQuestion | None = None
    replies: Replies | None = None
    schedule_id: str | None = None
    gate: Gate | None = None
    expires_at: datetime | None = None
    change: Change | None = None
    source: Source | None = None
    woken_session_id: str | None = None
    session_id: str | None = None
    runs: dict[str, Run] = msgspec.field(default_factory=dict)
    stopping: dict[str, str | None] = msgspec.field(default_factory=dict)
    claim_deferred: bool = False
    wake_count: int = 0
    wakes_spent: int = 0
    at_wake_limit: bool = False
    revived: bool = False
    cards_below: int = 0
    park_reason: ParkReason | None = None
    progress_wakes: int = 0
    wake_reason: WakeReason | None = None
    recovery: Recovery | None = None
    retry_at: datetime | None = None
    reported_status: CardStatus | None = None
    unreported_since: int | None = None
    ready: bool = False
    in_flight: bool = False
    version: int = 1
    created_by_id: str
    created_by_name: str
    created_at: datetime
    updated_at: datetime
    started_at: datetime | None = None
    completed_at: datetime | None = None
    archived_at: datetime | None = None


class ExportedBoard(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    organization_id: str
    owner_id: str
    opened: bool = False
    paused: bool = False
    archived_at: datetime | None = None
    max_wakes: int = 5
    max_cards: int = 500
    counts: Counts = Counts()
    last_event: int = 0
    last_event_at: datetime | None = None
    era: str = ""
    out_of_budget: dict[str, datetime] = msgspec.field(default_factory=dict)
    digest: Digest = Digest()
    gating: Gating | None = None
    sweep_at: datetime | None = None
    created_at: datetime


class ExportedNote(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    organization_id: str
    notebook_id: str
    guard_id: str
    number: int
    session_id: str
    root_id: str
    agent: str
    kind: str
    text: str
    tags: tuple[str, ...]
    labels: tuple[str, ...]
    digest: str
    gist: str
    weight: int
    supersedes: int | None
    superseded_by: int | None = None
    created_at: datetime


class ExportedAttachment(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    organization_id: str
    board_id: str
    card_id: str
    name: str
    size: int
    state: AttachmentState
    number: int
    kind: AttachmentKind
    sha256: str
    author_id: str
    author_name: str
    root_id: str | None = None
    labels: tuple[str, ...] = ()
    created_at: datetime


class ExportedAttachmentChunk(msgspec.Struct, frozen=True, kw_only=True):
    attachment_id: str
    number: int
    data: bytes  # Written as base64.


class ExportedCharge(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    session_id: str
    agent_id: str
    root_agent_id: str
    board_id: str | None
    day: date
    tokens: int = 0
    micro_usd: int = 0


class ExportedSession(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    organization_id: str
    agent_id: str
    agent: str
    status: SessionStatus = SessionStatus.QUEUED
    cause: SessionCause
    wake_reason: WakeReason | None = None
    message: str | None
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
    board_id: str | None
    card_id: str | None = None
    later_card_id: str | None = None
    held_cards: tuple[str, ...] = ()
    parent_id: str | None = None
    root_id: str
    root_agent_id: str
    depth: int = 0
    tree_size: int = 1
    has_children: bool = False
    labels: tuple[str, ...] = ()
    shadow: bool = False
    subject: str | None = None
    started_by: str | None = None
    attempt: str | None = None
    token_hash: str | None = None
    lease_until: datetime | None = None
    stop_reason: str | None = None
    stopped_by: str | None = None
    result: str | None = None
    tokens: int = 0
    micro_usd: int = 0
    answer_tokens: int = 0
    answer_micro_usd: int = 0
    cards_created: int = 0
    questions_asked: int = 0
    questions_received: int = 0
    note_reads: tuple[NoteRead, ...] | None = None
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None


class ExportedAgent(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    organization_id: str
    name: str
    folded_name: str | None
    description: str = ""
    ceo: bool = False
    board: bool = False
    roster: tuple[str, ...] = ()
    seat_owner_id: str | None = None
    budget: Budget | None = None
    colleagues: Colleagues = Colleagues()
    tools: tuple[Tool, ...] | None = None
    retries: int = 0
    created_at: datetime
    deleted_at: datetime | None = None


class ExportedSchedule(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    organization_id: str
    agent_id: str
    agent: str
    key: str | None = None
    cron: str
    timezone: str
    prompt: str
    paused: bool = False
    next_fire_at: datetime | None = None
    card_id: str | None = None
    last_fired_at: datetime | None = None
    last_session_id: str | None = None
    skipped_because: str | None = None
    created_at: datetime
    deleted_at: datetime | None = None


# By the name of the line's one member.
EXPORTED: dict[str, tuple[type[Row], type[msgspec.Struct]]] = {
    "event": (Event, ExportedEvent),
    "comment": (Comment, ExportedComment),
    "card": (Card, ExportedCard),
    "board": (Board, ExportedBoard),
    "attachment_chunk": (AttachmentChunk, ExportedAttachmentChunk),
    "attachment": (Attachment, ExportedAttachment),
    "note": (Note, ExportedNote),
    "charge": (Charge, ExportedCharge),
    "session": (Session, ExportedSession),
    "agent": (Agent, ExportedAgent),
    "schedule": (Schedule, ExportedSchedule),
}
