"""The four gates. Each returns the clauses that fail, in the order in which they are reported."""

from collections.abc import Sequence
from datetime import datetime

from wakeboard.globs import globs_within, paths_within
from wakeboard.models.records.card import Card
from wakeboard.models.records.gate import Clause, Gate, Risk, Stop, Verdict
from wakeboard.models.records.gate_policy import Policy
from wakeboard.models.stages.refusals import GateFailed
from wakeboard.models.stages.state import gate_of

_ADVICE = {
    Clause.BUDGET: "its token budget is used up",
    Clause.SCOPE: "its globs must lie within the board's ceiling, and submitted paths within its globs",
    Clause.CONF: "the confidence is below its risk tier's threshold, so do more to be sure, or block it and say why",
    Clause.NO_REVIEWER: "the board's policy must name enough live reviewers who did not work on it",
    Clause.HUMAN: "a person must approve it",
    Clause.REVIEWER_A: "the first reviewer must pass this revision",
    Clause.REVIEWER_B: "the second reviewer must pass this revision",
    Clause.TESTS: "a reviewer or CI must record that its tests pass",
    Clause.EVAL: "a reviewer or CI must record an eval score that meets its threshold",
    Clause.LANDING: "its change must land",
}


def to_plan(gate: Gate, policy: Policy) -> tuple[Clause, ...]:
    return _failing({Clause.SCOPE: globs_within(gate.scope, policy.ceiling)})


def to_start(gate: Gate, policy: Policy) -> tuple[Clause, ...]:
    return _failing({Clause.BUDGET: has_budget(gate, policy)}) + to_plan(gate, policy)


def to_review(gate: Gate, policy: Policy) -> tuple[Clause, ...]:
    confident = (gate.confidence or 0) >= policy.thresholds.of(gate.risk)
    return _failing(
        {Clause.BUDGET: has_budget(gate, policy), Clause.SCOPE: _kept_in_scope(gate, policy), Clause.CONF: confident}
    )


def to_finish(card: Card, policy: Policy, panel: Sequence[str]) -> tuple[Clause, ...]:
    """`panel` is the reviewers whose verdicts count."""
    gate = gate_of(card)
    tested = bool(gate.tests_passed) or is_tested_on_landing(card)
    if len(panel) < policy.reviews:
        return (Clause.NO_REVIEWER,)
    return _failing(
        {
            Clause.HUMAN: gate.risk is not Risk.CRITICAL or gate.approved_by is not None,
            Clause.SCOPE: _kept_in_scope(gate, policy),
            Clause.REVIEWER_A: gate.verdict_of(panel[0]) is Verdict.PASS,
            Clause.REVIEWER_B: policy.reviews < 2 or gate.verdict_of(panel[1]) is Verdict.PASS,
            gate.check: tested if gate.eval_threshold is None else meets_eval(gate),
        }
    )


def is_tested_on_landing(card: Card) -> bool:
    """Whether a landing queue's check supplies the `tests` clause, after the last verdict."""
    return card.change is not None and card.change.checks and card.change.has_work_to_land


def require(failing: Sequence[Clause]) -> None:
    if failing:
        raise GateFailed(f"The gate failed. {explained(failing)}", [clause.value for clause in failing])


def explained(failing: Sequence[Clause]) -> str:
    return " ".join(f"{clause}: {_ADVICE[clause]}." for clause in failing)


def meets_eval(gate: Gate) -> bool:
    return gate.eval_score is not None and gate.eval_score >= (gate.eval_threshold or 0)


def has_budget(gate: Gate, policy: Policy) -> bool:
    budget = gate.budget_tokens or policy.budget_tokens
    return budget is None or gate.tokens_used < budget


def is_late(gate: Gate, now: datetime) -> bool:
    return gate.deadline is not None and gate.deadline <= (gate.deadline_stopped_at or now)


def used_up(gate: Gate, policy: Policy, now: datetime) -> Stop | None:
    """Which of its time and its tokens the card has run out of, if either."""
    if not has_budget(gate, policy):
        return Stop.BUDGET
    return Stop.TIMEOUT if is_late(gate, now) else None


def _kept_in_scope(gate: Gate, policy: Policy) -> bool:
    return globs_within(gate.scope, policy.ceiling) and paths_within(gate.paths, gate.scope or policy.ceiling)


def _failing(holds: dict[Clause, bool]) -> tuple[Clause, ...]:
    return tuple(clause for clause, held in holds.items() if not held)
