"""The mutations that only gated cards have."""

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.gates import commands
from wakeboard.models.records.gate import Risk, Stage, Verdict
from wakeboard.models.stages.refusals import GateFailed, IllegalMove, NotIndependent, StaleRevision, WipLimit
from wakeboard.schema.card_writes import ON_A_CARD, CardChanged
from wakeboard.schema.context import Info
from wakeboard.schema.declare import given, input_type, optional, plain
from wakeboard.schema.results import mutation
from wakeboard.schema.scalars import BigInt


@input_type
class PlanCardInput:
    """What done means for a card, and who is to do it."""

    card_id: ID = plain("A card in BACKLOG.")
    criteria: str = plain("The acceptance criteria, which its reviewers judge it by.")
    assignee: str = plain("The agent to start on it.")
    scope: list[str] | None = optional("Up to 50 globs of the paths that it may change. By default, the ceiling.")
    risk: Risk | None = optional("MED by default, or the policy's minRisk if that is higher.")
    budget_tokens: BigInt | None = optional("The tokens that its sessions may use, reviews included.")
    deadline_seconds: int | None = optional("The time that it has from its first claim.")
    eval_threshold: float | None = optional("An eval score from 0 to 1 that it needs, in place of passing tests.")


@input_type
class SubmitCardInput:
    """Finished work."""

    card_id: ID = plain("A card that the caller holds.")
    artifact: str = plain("What was made, or where it is. Up to 20,000 characters.")
    paths: list[str] = plain("Up to 1,000 paths that were changed, from the project's root.")
    confidence: float = plain("How sure the worker is that it meets the criteria, from 0 to 1.")


@input_type
class ReviewCardInput:
    """A reviewer's verdict."""

    card_id: ID = plain("A card in review.")
    revision: int = plain("The revision that was judged.")
    verdict: Verdict = plain("The decision.")
    notes: str | None = optional("The findings, which become a comment.")


@input_type
class RecordCheckInput:
    """The result of a card's tests or eval. Give at least one."""

    card_id: ID = plain("A card in review.")
    revision: int = plain("The revision that was checked.")
    tests_passed: bool | None = optional("False sends the card back.")
    eval_score: float | None = optional("From 0 to 1. One below the card's threshold sends it back.")
    notes: str | None = optional("The findings, which become a comment.")


@input_type
class ApproveCardInput:
    """A person's decision."""

    card_id: ID = plain("A card in review.")
    revision: int = plain("The revision that was seen.")
    approved: bool = plain("False blocks the card.")
    notes: str | None = optional("The reason, which becomes a comment.")


@input_type
class ForceCardInput:
    """A move round the gates."""

    card_id: ID = plain("A gated card that is not done.")
    stage: Stage = plain("Where to put it, whatever the gates and caps say.")
    reason: str = plain("Why. It is kept as a comment.")


@mutation(*ON_A_CARD, no.MissingAssignee, no.UnknownMember, no.NotAllowed, GateFailed, IllegalMove)
async def plan_card(info: Info, input: PlanCardInput) -> CardChanged:
    """Take a gated card from BACKLOG to PLANNED, which starts its worker. For the board's owner or a key."""
    return CardChanged(card=await commands.plan_card(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD, no.AlreadyClaimed, no.UnreadReply, no.UncommittedWork, GateFailed, WipLimit, IllegalMove)
async def submit_card(info: Info, input: SubmitCardInput) -> CardChanged:
    """Hand work in as a new revision. After WipLimit it is kept, and enters review when there is room."""
    return CardChanged(card=await commands.submit_card(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD, no.NotAllowed, NotIndependent, StaleRevision, IllegalMove)
async def review_card(info: Info, input: ReviewCardInput) -> CardChanged:
    """Give a verdict. For a session of one of the card's reviewers."""
    return CardChanged(card=await commands.review_card(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD, no.NotAllowed, NotIndependent, StaleRevision, IllegalMove)
async def record_check(info: Info, input: RecordCheckInput) -> CardChanged:
    """Record a test or eval result. For an independent reviewer, or a key with checks:write."""
    return CardChanged(card=await commands.record_check(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD, no.NotAllowed, StaleRevision, IllegalMove)
async def approve_card(info: Info, input: ApproveCardInput) -> CardChanged:
    """Approve or reject a revision, as a CRITICAL card needs. For a person's key."""
    return CardChanged(card=await commands.approve_card(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD, no.NotAllowed, no.BeingLanded, no.UncommittedWork, IllegalMove)
async def force_card(info: Info, input: ForceCardInput) -> CardChanged:
    """Move a card round the gates, which history records as forced. For a person's key or an admin key."""
    return CardChanged(card=await commands.force_card(info.context.store, info.context.caller, **given(input)))
