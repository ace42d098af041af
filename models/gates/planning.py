"""BACKLOG to PLANNED: saying what done means, and who is to do it."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.agents.members import member
from wakeboard.models.cards import checks
from wakeboard.models.cards.assigning import handed_to
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.gated_moves import default_risk, illegal
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.gate import Risk, Stage
from wakeboard.models.records.gate_policy import Policy
from wakeboard.models.refusals import MissingAssignee, NotAllowed
from wakeboard.models.stages import clauses
from wakeboard.models.stages.independence import require_no_reviewer_works
from wakeboard.models.stages.ranges import check_allowances, check_range
from wakeboard.models.stages.scope import clean_globs
from wakeboard.models.stages.state import gate_of, policy_of, with_gate
from wakeboard.models.unit_of_work import UnitOfWork


@dataclass(slots=True, kw_only=True)
class Plan:
    """What a caller asks for. None is the default, in every field."""

    criteria: str | None = None
    assignee: str | None = None
    scope: Sequence[str] | None = None
    risk: Risk | None = None
    budget_tokens: int | None = None
    deadline_seconds: int | None = None
    eval_threshold: float | None = None

    def check(self) -> None:
        if text.is_blank(self.assignee):
            raise MissingAssignee("A plan names the agent that is to do the work. Give an assignee.")
        text.check_text("assignee", self.assignee, text.PROSE)
        text.check_filled("criteria", self.criteria, text.PROSE)
        self.scope = clean_globs("scope", self.scope or ())
        check_allowances(self.budget_tokens, self.deadline_seconds)
        check_range("eval_threshold", self.eval_threshold)


def plan_card(uow: UnitOfWork, before: Card, plan: Plan) -> Card:
    """`plan` has been checked."""
    if not (uow.caller.is_key or checks.is_owner(uow, before)):
        raise NotAllowed("Only the board's owner can plan a card. Comment on it instead.")
    if before.stage is not Stage.BACKLOG:
        raise illegal(before, Stage.PLANNED)
    policy = policy_of(uow, before)
    if not uow.caller.is_key:
        _require_within(plan, policy)
    card = with_gate(
        handed_to(uow, before, member(uow, plan.assignee or "").name),
        planned=True,
        criteria=plan.criteria,
        scope=tuple(plan.scope or ()),
        risk=plan.risk or default_risk(policy),
        budget_tokens=plan.budget_tokens,
        deadline_seconds=plan.deadline_seconds,
        eval_threshold=plan.eval_threshold,
    )
    require_no_reviewer_works(uow, card)
    clauses.require(clauses.to_plan(gate_of(card), policy))
    return save_card(uow, before, back_in_line(card), kind=EventKind.GATE_ATTEMPTED, reason="planned")


def back_in_line(card: Card) -> Card:
    return replace(card, status=CardStatus.BLOCKED if card.blocked_by else CardStatus.TODO, parked_because=None)


def _require_within(plan: Plan, policy: Policy) -> None:
    if plan.risk and plan.risk.rank < policy.min_risk.rank:
        raise NotAllowed(f"On this board the risk is at least {policy.min_risk}.")
    if plan.eval_threshold is not None and plan.eval_threshold < (policy.min_eval_threshold or 0):
        raise NotAllowed(f"On this board an eval threshold is at least {policy.min_eval_threshold}.")
    if policy.budget_tokens and (plan.budget_tokens or 0) > policy.budget_tokens:
        raise NotAllowed(f"On this board a card's budget is at most {policy.budget_tokens:,} tokens.")
    if policy.deadline_seconds and (plan.deadline_seconds or 0) > policy.deadline_seconds:
        raise NotAllowed(f"On this board a card's deadline is at most {policy.deadline_seconds:,} seconds.")
