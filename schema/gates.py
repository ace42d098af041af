"""Gates, as they are read and as a policy is given. Their mutations are in gate_writes.py."""

from datetime import datetime

import strawberry

from wakeboard.models.gates.configuring import MOST_REVIEWERS
from wakeboard.models.records.gate import Attempt, AttemptOutcome, Gate, Review, Risk, Stage, Verdict
from wakeboard.models.records.gate_policy import Policy, StageCounts, Thresholds
from wakeboard.schema.declare import input_type, may_be_withheld, optional, shows, versioned
from wakeboard.schema.scalars import BigInt

strawberry.enum(Stage, description="Where a gated card stands.")
strawberry.enum(
    Risk, description="A card's tier, which sets the confidence that it needs. CRITICAL needs a person too."
)
strawberry.enum(Verdict, description="FAIL sends the card back to its worker, and BLOCK stops it.")
strawberry.enum(AttemptOutcome, description="What came of a try at moving a gated card.")


@shows(Review)
class ReviewType:
    """One reviewer's verdict."""

    reviewer: str = versioned("The agent's name.")
    revision: int = versioned("The revision that it judged.")
    verdict: Verdict = versioned("What it decided.")
    notes: str | None = versioned("Its findings.")


@shows(Gate)
@may_be_withheld
class GateType:
    """A gated card's stage, plan and newest submission."""

    stage: Stage = versioned("Where it stands.")
    blocked_reason: str | None = versioned(
        "In BLOCKED: timeout, budget, scope, retry_ceiling, reviewer_block, human_rejected, parked, or the words of"
        " whoever blocked it."
    )
    criteria: str | None = versioned("What done means. Null until it is planned.")
    risk: Risk = versioned("Its tier.")
    scope: list[str] = versioned("Globs of the paths that it may change. Empty: the policy's ceiling.")
    budget_tokens: BigInt | None = versioned("The tokens that its sessions may use. Null: the policy's budget.")
    deadline_seconds: int | None = versioned("The time that it has from its first claim. Null: the policy's deadline.")
    deadline: datetime | None = versioned("When it runs out of time. Null before its first claim.")
    deadline_stopped_at: datetime | None = versioned("Set while a cooldown stops its clock. The deadline then moves.")
    eval_threshold: float | None = versioned("The eval score that it needs. Null: its tests must pass instead.")
    retries: int = versioned("How often it was sent back.")
    revision: int = versioned("How often it was submitted.")
    artifact: str | None = versioned("What its worker made, or where that is.")
    paths: list[str] = versioned("The paths that this revision changed.")
    confidence: float | None = versioned("Its worker's confidence in this revision.")
    submitted_at: datetime | None = versioned("Set while it is in review, or waits for room there.")
    reviews: list[ReviewType] = versioned(
        "The verdicts on this revision. Earlier ones stay as comments.", most=MOST_REVIEWERS
    )
    tests_passed: bool | None = versioned("Null until this revision's tests are recorded.")
    eval_score: float | None = versioned("Null until this revision's eval is recorded.")
    approved_by: str | None = versioned("The person who approved this revision.")
    awaiting: list[str] = versioned("In review: the clauses that stand between it and DONE.")


@shows(Attempt)
class AttemptType:
    """A try at moving a gated card. Replaying those that were not refused gives every card's stage."""

    from_stage: Stage | None = versioned("Where the card stood. Null when it was created.")
    to_stage: Stage = versioned("Where it was to go.")
    outcome: AttemptOutcome = versioned("What came of it.")
    refusal: str | None = versioned("The refusal's code.")
    clauses: list[str] = versioned("The clauses that failed.")


@shows(Thresholds)
class ThresholdsType:
    """The confidence that a submission needs, by risk."""

    low: float = versioned("For LOW.")
    med: float = versioned("For MED.")
    high: float = versioned("For HIGH.")
    critical: float = versioned("For CRITICAL.")


@shows(Policy)
class GatePolicyType:
    """What a gated board asks of its cards."""

    ceiling: list[str] = versioned("Globs that every card's scope must lie within.")
    reviewers: list[str] = versioned("The first `reviews` of them that are independent of a card review it.")
    reviews: int = versioned("How many reviewers must pass a card.")
    wip_in_progress: int = versioned("How many cards IN_PROGRESS may hold.")
    wip_in_review: int = versioned("How many cards IN_REVIEW may hold.")
    thresholds: ThresholdsType = versioned("The confidence that a submission needs.")
    min_risk: Risk = versioned("The lowest risk that an agent's plan may give.")
    min_eval_threshold: float | None = versioned("The lowest eval threshold that an agent's plan may give.")
    retry_ceiling: int = versioned("A card that is sent back more often than this is blocked.")
    budget_tokens: BigInt | None = versioned("A card's budget by default, and the most that an agent's plan may give.")
    deadline_seconds: int | None = versioned("A card's time by default, and the most that an agent's plan may give.")


@shows(StageCounts)
class StageCountsType:
    """How many gated cards stand in each stage."""

    backlog: int = versioned("Cards in BACKLOG.")
    planned: int = versioned("Cards in PLANNED.")
    in_progress: int = versioned("Cards in IN_PROGRESS.")
    in_review: int = versioned("Cards in IN_REVIEW.")
    blocked: int = versioned("Cards in BLOCKED.")
    done: int = versioned("Cards in DONE.")


@input_type
class ThresholdsInput:
    """The confidence that a submission needs, from 0 to 1."""

    low: float | None = optional("0.60 by default.")
    med: float | None = optional("0.80 by default.")
    high: float | None = optional("0.95 by default.")
    critical: float | None = optional("0.99 by default.")


@input_type
class GatePolicyInput:
    """A whole policy. What is left out takes its default."""

    ceiling: list[str] | None = optional(
        "Up to 50 globs that every card's scope must lie within. By default, any path."
    )
    reviewers: list[str] | None = optional("Up to 20 agents. The first that are independent of a card review it.")
    reviews: int | None = optional("How many reviewers must pass a card: 1, or by default 2.")
    wip_in_progress: int | None = optional("How many cards IN_PROGRESS may hold. 3 by default.")
    wip_in_review: int | None = optional("How many cards IN_REVIEW may hold. 2 by default.")
    thresholds: ThresholdsInput | None = optional("The confidence that a submission needs.")
    min_risk: Risk | None = optional("The lowest risk that an agent's plan may give.")
    min_eval_threshold: float | None = optional("The lowest eval threshold that an agent's plan may give.")
    retry_ceiling: int | None = optional("A card that is sent back more often than this is blocked. 3 by default.")
    budget_tokens: BigInt | None = optional("A card's budget by default, and the most that an agent's plan may give.")
    deadline_seconds: int | None = optional("A card's time by default, and the most that an agent's plan may give.")
