"""A board's gate policy and a task's plan, as a team file gives them."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from wakeboard.globs import has_control_character, leaves_root, normalised
from wakeboard.team.fields import Name, Prompt, Seconds, Section, Text

Fraction = Annotated[float, Field(ge=0, le=1, strict=True)]
Cap = Annotated[int, Field(ge=1, le=1_000, strict=True)]
Tokens = Annotated[int, Field(ge=1, lt=2**53, strict=True)]
Deadline = Annotated[Seconds, Field(ge=1, le=366 * 86_400)]


def _below_root(glob: str) -> str:
    if has_control_character(glob):
        raise ValueError(f"{glob!r} has a control character. Separate folders with /.")
    if any(map(leaves_root, normalised([glob]))):
        raise ValueError(f"{glob!r} is not below the project's root. Write it as from there, such as 'src/**'.")
    return glob


Glob = Annotated[
    Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_below_root)
]
Globs = Annotated[list[Glob], Field(min_length=1, max_length=50)]


def _risk(word: Any) -> Any:
    return word.strip().upper().replace("MEDIUM", "MED") if isinstance(word, str) else word


RiskWord = Annotated[Literal["LOW", "MED", "HIGH", "CRITICAL"], BeforeValidator(_risk)]


class ThresholdsSpec(Section):
    low: Fraction | None = None
    med: Fraction | None = None
    high: Fraction | None = None
    critical: Fraction | None = None


class GatesSpec(Section):
    """What is left out takes the server's default."""

    reviewers: Annotated[list[Name], Field(max_length=20)]
    reviews: Annotated[int, Field(ge=1, le=2, strict=True)] | None = None
    ceiling: Globs | None = None
    wip_in_progress: Cap | None = None
    wip_in_review: Cap | None = None
    thresholds: ThresholdsSpec = ThresholdsSpec()
    min_risk: RiskWord | None = None
    min_eval_threshold: Fraction | None = None
    retry_ceiling: Annotated[int, Field(ge=0, le=100, strict=True)] | None = None
    budget_tokens: Tokens | None = None
    deadline: Deadline | None = None

    def as_input(self) -> dict[str, Any]:
        return {
            "reviewers": self.reviewers,
            "reviews": self.reviews,
            "ceiling": self.ceiling,
            "wipInProgress": self.wip_in_progress,
            "wipInReview": self.wip_in_review,
            "thresholds": self.thresholds.model_dump(),
            "minRisk": self.min_risk,
            "minEvalThreshold": self.min_eval_threshold,
            "retryCeiling": self.retry_ceiling,
            "budgetTokens": self.budget_tokens,
            "deadlineSeconds": _whole(self.deadline),
        }


class PlanSpec(Section):
    criteria: Prompt
    scope: Globs | None = None
    risk: RiskWord | None = None
    budget_tokens: Tokens | None = None
    deadline: Deadline | None = None
    eval_threshold: Fraction | None = None

    def as_arguments(self) -> dict[str, Any]:
        return self.model_dump(exclude={"deadline"}) | {"deadline_seconds": _whole(self.deadline)}


def _whole(seconds: float | None) -> int | None:
    return None if seconds is None else round(seconds)
