"""What calls return. Each class is also its own GraphQL selection, so the two cannot drift apart.

A write's result selects no field that needs read rights. Otherwise a write could succeed and its call still fail.
"""

from datetime import date, datetime
from functools import cache
from typing import Any, Literal, TypeAlias, TypeVar, get_args

import msgspec
from msgspec import UNSET as UNSET
from msgspec import UnsetType

from wakeboard.client.errors import Refused

T = TypeVar("T")

# An argument for which None means "clear it", so that leaving it alone needs a third value.
Clearable: TypeAlias = T | UnsetType | None
CardStatus: TypeAlias = Literal["TODO", "DOING", "BLOCKED", "DONE"]
Stage: TypeAlias = Literal["BACKLOG", "PLANNED", "IN_PROGRESS", "IN_REVIEW", "BLOCKED", "DONE"]
ArchiveFilter: TypeAlias = Literal["EXCLUDE", "INCLUDE", "ONLY"]
Risk: TypeAlias = Literal["LOW", "MED", "HIGH", "CRITICAL"]
Verdict: TypeAlias = Literal["PASS", "FAIL", "BLOCK"]
SessionStatus: TypeAlias = Literal["QUEUED", "RUNNING", "COMPLETED", "FAILED", "CANCELLED"]


class Record(msgspec.Struct, frozen=True, rename="camel"):
    pass


class Writable(Record, frozen=True, kw_only=True, omit_defaults=True):
    """A record that a write can answer with. To a caller that may not read, the fields in `withheld` are None."""

    withheld: list[str] = []

    def __post_init__(self) -> None:
        for field in msgspec.structs.fields(self) if self.withheld else ():
            if field.encode_name in self.withheld:
                msgspec.structs.force_setattr(self, field.name, None)


@cache
def selection(record: type[Record]) -> str:
    """The GraphQL selection that fills `record`, without its braces."""
    return " ".join(field.encode_name + subselection(field.type) for field in msgspec.structs.fields(record))


def subselection(kind: Any) -> str:
    """What follows the name of a field of this type: the selection of the record that it holds, if it holds one."""
    inner = [each for each in (kind, *get_args(kind)) if isinstance(each, type) and issubclass(each, Record)]
    return f" {{ {selection(inner[0])} }}" if inner else ""


class Refusal(msgspec.Struct, frozen=True):
    """The server's reason for changing nothing. It is false in a condition, so `if not result:` catches it."""

    code: str
    message: str
    details: dict[str, Any] = {}

    def __bool__(self) -> Literal[False]:
        return False


def accepted(result: T | Refusal) -> T:
    """The result of a call that is expected to succeed. Raises `Refused` if it did not."""
    if isinstance(result, Refusal):
        raise Refused(result.code, result.message)
    return result


class Actor(Record, frozen=True):
    id: str
    name: str


class Usage(Record, frozen=True):
    tokens: int = 0
    micro_usd: int = 0


class Waiting(Record, frozen=True):
    reason: str
    message: str
    until: datetime | None = None
    park_reason: str | None = None


class Review(Record, frozen=True):
    reviewer: str
    revision: int
    verdict: Verdict
    notes: str | None


class Gate(Writable, frozen=True):
    stage: Stage
    blocked_reason: str | None
    criteria: str | None
    risk: Risk
    scope: list[str]
    eval_threshold: float | None
    deadline: datetime | None
    retries: int
    revision: int
    artifact: str | None
    paths: list[str]
    confidence: float | None
    reviews: list[Review]
    awaiting: list[str]


class PersonQuestion(Record, frozen=True):
    text: str
    options: list[str]
    asked_at: datetime


class Card(Writable, frozen=True):
    id: str
    board_id: str
    number: int
    title: str
    body: str
    note: str | None
    status: CardStatus
    outcome: str | None
    assignee: str | None
    blocked_by: list[str]  # Open blockers only.
    blockers: list[str]
    parked: bool
    woken_session_id: str | None
    wake_count: int
    waiting: Waiting | None
    question: PersonQuestion | None
    priority: int
    labels: list[str]
    parent_id: str | None
    metadata: Any
    version: int
    created_by: Actor
    created_at: datetime
    updated_at: datetime
    started_at: datetime | None
    completed_at: datetime | None
    archived_at: datetime | None
    gate: Gate | None


class CardWithUsage(Card, frozen=True):
    usage: Usage


class CardCreated(Record, frozen=True):
    card: Card
    created: bool


class Comment(Record, frozen=True):
    id: str
    card_id: str
    author: Actor
    body: str
    created_at: datetime
    is_reply: bool
    delivered_at: datetime | None


class CardSnapshot(Record, frozen=True):
    card_id: str
    number: int
    title: str
    note: str | None
    status: CardStatus
    outcome: str | None
    stage: Stage | None
    assignee: str | None
    archived: bool
    version: int


class FieldChange(Record, frozen=True):
    field: str
    before: Any
    after: Any


class Attempt(Record, frozen=True):
    from_stage: Stage | None
    to_stage: Stage
    outcome: Literal["PASSED", "REFUSED", "FORCED"]
    refusal: str | None
    clauses: list[str]


class Event(Record, frozen=True):
    cursor: str
    number: int
    kind: str
    reason: str | None
    actor: Actor
    at: datetime
    card_id: str | None
    session_id: str | None
    snapshot: CardSnapshot | None
    comment: Comment | None
    changes: list[FieldChange]
    attempt: Attempt | None


class Owner(Record, frozen=True):
    id: str
    name: str


class CardCounts(Record, frozen=True):
    todo: int
    doing: int
    blocked: int
    done: int
    archived: int


class StageCounts(Record, frozen=True):
    backlog: int
    planned: int
    in_progress: int
    in_review: int
    blocked: int
    done: int


class Thresholds(Record, frozen=True):
    low: float
    med: float
    high: float
    critical: float


class GatePolicy(Record, frozen=True):
    ceiling: list[str]
    reviewers: list[str]
    reviews: int
    wip_in_progress: int
    wip_in_review: int
    thresholds: Thresholds
    min_risk: Risk
    min_eval_threshold: float | None
    retry_ceiling: int
    budget_tokens: int | None
    deadline_seconds: int | None


class BoardState(Writable, frozen=True):
    id: str
    cursor: str
    paused: bool
    archived_at: datetime | None
    max_wakes: int
    max_cards: int
    counts: CardCounts
    gates: GatePolicy | None


class Board(BoardState, frozen=True):
    owner: Owner
    stage_counts: StageCounts | None


class CycleTime(Record, frozen=True):
    cards: int
    mean_seconds: float
    median_seconds: float
    p85_seconds: float


class Flow(Record, frozen=True):
    created: int
    completed: int
    cancelled: int
    cycle_time: CycleTime | None
    usage: Usage


class DayStats(Flow, frozen=True):
    date: date
    todo: int
    doing: int
    blocked: int
    done: int


class BoardStats(Flow, frozen=True):
    days: list[DayStats]
    usage_without_card: Usage


class Budget(Record, frozen=True):
    tokens: int | None = None
    micro_usd: int | None = None
    period: Literal["DAY", "WEEK", "MONTH"] = "DAY"


class Colleagues(Record, frozen=True):
    ask: list[str] | None
    answer: bool
    max_questions: int
    timeout_seconds: int
    crew: bool


class Agent(Writable, frozen=True):
    id: str
    name: str
    description: str
    ceo: bool
    board: bool
    roster: list[str]
    tools: list[str] | None
    budget: Budget | None
    colleagues: Colleagues
    retries: int


class Cooldown(Record, frozen=True):
    until: datetime
    reason: str


class AgentActivity(Agent, frozen=True):
    cooldown: Cooldown | None
    busy: bool
    spent: Usage


class Viewer(Record, frozen=True):
    id: str
    organization_id: str
    scopes: list[str]


class Key(Record, frozen=True):
    id: str
    name: str
    scopes: list[str]
    person: str | None
    agents: list[str] | None
    created_at: datetime
    expires_at: datetime | None


class KeyCreated(Record, frozen=True):
    key_id: str
    token: str


class Session(Writable, frozen=True):
    id: str
    agent: str
    status: SessionStatus
    cause: str
    message: str | None
    card_id: str | None
    board_id: str | None
    parent_id: str | None
    metadata: Any
    labels: list[str]
    stop_reason: str | None
    stopped_by: str | None
    result: str | None
    usage: Usage
    created_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class QueuedSession(Record, frozen=True):
    id: str
    agent: str
    parent_id: str | None


class Allowance(Record, frozen=True):
    """What is left of a budget. None where there is no cap."""

    tokens: int | None
    micro_usd: int | None


class SessionStarted(Record, frozen=True):
    session: Session
    token: str
    lease_seconds: int
    remaining: Allowance


class Schedule(Writable, frozen=True):
    id: str
    agent: str
    key: str | None
    cron: str
    timezone: str
    prompt: str
    paused: bool
    next_fire_at: datetime | None
    last_session_id: str | None
    skipped_because: str | None
    card_id: str | None
