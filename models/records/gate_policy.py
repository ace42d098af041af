"""What a gated board carries beyond an ordinary one."""

from datetime import datetime

import msgspec

from wakeboard.models.records.gate import Risk


class Thresholds(msgspec.Struct, frozen=True):
    low: float = 0.60
    med: float = 0.80
    high: float = 0.95
    critical: float = 0.99

    def of(self, risk: Risk) -> float:
        threshold: float = getattr(self, risk.lower())
        return threshold


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    ceiling: tuple[str, ...] = ("**",)
    reviewers: tuple[str, ...] = ()
    # How many of them must pass a card.
    reviews: int = 2
    wip_in_progress: int = 3
    wip_in_review: int = 2
    thresholds: Thresholds = Thresholds()
    min_risk: Risk = Risk.LOW
    min_eval_threshold: float | None = None
    retry_ceiling: int = 3
    budget_tokens: int | None = None
    deadline_seconds: int | None = None


class StageCounts(msgspec.Struct, frozen=True):
    backlog: int = 0
    planned: int = 0
    in_progress: int = 0
    in_review: int = 0
    blocked: int = 0
    done: int = 0
    # Planned cards whose worker has been woken, and submitted ones that wait for room in review.
    woken: int = 0
    awaiting_room: int = 0

    @property
    def open(self) -> int:
        return self.backlog + self.planned + self.in_progress + self.in_review + self.blocked


class OpenReview(msgspec.Struct, frozen=True):
    """A reviewer's live session."""

    session_id: str
    # None once the card has left review, after which no verdict is expected of the session.
    card_id: str | None


class Gating(msgspec.Struct, frozen=True, kw_only=True):
    """Kept on the board's row, so that a gated move needs no more look-ups than an ordinary one."""

    policy: Policy
    # Whether new cards are gated. Those that already are stay under the last policy.
    enabled: bool = True
    counts: StageCounts = StageCounts()
    # By reviewer, since each does one review at a time.
    open_reviews: dict[str, OpenReview] = msgspec.field(default_factory=dict, name="sittings")
    # No card runs out of time or tokens before this.
    next_expiry: datetime | None = None

    @property
    def has_room_to_wake(self) -> bool:
        return self.counts.in_progress + self.counts.woken < self.policy.wip_in_progress

    @property
    def has_room_in_review(self) -> bool:
        return self.counts.in_review < self.policy.wip_in_review
