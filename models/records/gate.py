"""What a gated card carries beyond an ordinary one."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated

import msgspec

from wakeboard.models.records.tracking import TRACKED, tracked_fields
from wakeboard.models.storage.rows import Choice


class Stage(Choice):
    BACKLOG = auto()
    PLANNED = auto()
    IN_PROGRESS = auto()
    IN_REVIEW = auto()
    BLOCKED = auto()
    DONE = auto()


class Risk(Choice):
    LOW = auto()
    MED = auto()
    HIGH = auto()
    CRITICAL = auto()

    @property
    def rank(self) -> int:
        return list(Risk).index(self)


class Verdict(Choice):
    PASS = auto()
    FAIL = auto()
    BLOCK = auto()


class Clause(StrEnum):
    BUDGET = "budget"
    SCOPE = "scope"
    CONF = "conf"
    NO_REVIEWER = "no-reviewer"
    HUMAN = "human"
    REVIEWER_A = "reviewer_a"
    REVIEWER_B = "reviewer_b"
    TESTS = "tests"
    EVAL = "eval"
    LANDING = "landing"


class Stop(StrEnum):
    """Our own reasons for BLOCKED. Whoever blocks a card by hand gives theirs."""

    TIMEOUT = auto()
    BUDGET = auto()
    SCOPE = auto()
    RETRY_CEILING = auto()
    REVIEWER_BLOCK = auto()
    HUMAN_REJECTED = auto()
    PARKED = auto()


class Review(msgspec.Struct, frozen=True):
    reviewer: str
    revision: int
    verdict: Verdict
    notes: str | None


class Gate(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    # Worked out on each change (see stages.py).
    stage: Annotated[Stage, TRACKED]
    blocked_reason: Annotated[str | None, TRACKED] = None

    # The plan. Where it gives no scope, budget or deadline, those of the board's policy apply.
    planned: bool = False
    criteria: Annotated[str | None, TRACKED] = None
    risk: Annotated[Risk, TRACKED] = Risk.MED
    scope: Annotated[tuple[str, ...], TRACKED] = ()
    budget_tokens: Annotated[int | None, TRACKED] = None
    deadline_seconds: Annotated[int | None, TRACKED] = None
    eval_threshold: Annotated[float | None, TRACKED] = None

    # These start again when a key takes the card out of BLOCKED.
    deadline: Annotated[datetime | None, TRACKED] = None
    deadline_stopped_at: Annotated[datetime | None, TRACKED] = None
    tokens_used: int = 0
    retries: Annotated[int, TRACKED] = 0

    # The newest submission, and what has been said of it.
    revision: Annotated[int, TRACKED] = 0
    artifact: Annotated[str | None, TRACKED] = None
    paths: Annotated[tuple[str, ...], TRACKED] = ()
    confidence: Annotated[float | None, TRACKED] = None
    reviews: Annotated[tuple[Review, ...], TRACKED] = ()
    tests_passed: Annotated[bool | None, TRACKED] = None
    eval_score: Annotated[float | None, TRACKED] = None
    approved_by: Annotated[str | None, TRACKED] = None
    # Set while the work is out of its worker's hands: in review, or waiting for room there.
    submitted_at: Annotated[datetime | None, TRACKED] = None
    # The clauses that stand between it and DONE, and whether the owner has been told of them.
    awaiting: Annotated[tuple[Clause, ...], TRACKED] = ()
    reported: bool = False

    # Every agent that was its assignee, and the root of every tree of sessions that worked on it.
    workers: tuple[str, ...] = ()
    trees: tuple[str, ...] = ()

    @property
    def awaits_room(self) -> bool:
        return self.submitted_at is not None and self.stage is Stage.IN_PROGRESS

    @property
    def awaits_verdict(self) -> bool:
        return not {Clause.REVIEWER_A, Clause.REVIEWER_B, Clause.NO_REVIEWER}.isdisjoint(self.awaiting)

    @property
    def check(self) -> Clause:
        return Clause.TESTS if self.eval_threshold is None else Clause.EVAL

    def verdict_of(self, reviewer: str) -> Verdict | None:
        return next((review.verdict for review in self.reviews if review.reviewer == reviewer), None)


# The fields that readers see, so that a change to one is an event.
VISIBLE_FIELDS = tracked_fields(Gate)


class AttemptOutcome(Choice):
    PASSED = auto()
    REFUSED = auto()
    FORCED = auto()


class Attempt(msgspec.Struct, frozen=True, omit_defaults=True):
    """A try at moving a card between stages, as its event keeps it."""

    from_stage: Stage | None
    to_stage: Stage
    outcome: AttemptOutcome
    refusal: str | None = None
    clauses: tuple[str, ...] = ()
