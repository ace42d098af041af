"""The ways out of IN_REVIEW: verdicts, checks and a person's approval."""

from collections.abc import Collection

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.gated_moves import require_in_time
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.gates.blocking import block, park_in_review
from wakeboard.models.gates.planning import back_in_line
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.gate import Clause, Review, Stage, Stop, Verdict
from wakeboard.models.records.session import WakeReason
from wakeboard.models.refusals import NotAllowed
from wakeboard.models.stages import clauses
from wakeboard.models.stages.independence import independent_reviewers, involved, panel_of, require_unbriefed
from wakeboard.models.stages.refusals import NotIndependent, StaleRevision
from wakeboard.models.stages.state import gate_of, gating_of, policy_of, with_gate
from wakeboard.models.unit_of_work import UnitOfWork


def review(uow: UnitOfWork, before: Card, revision: int, verdict: Verdict, notes: str | None) -> Card:
    reviewer = uow.caller.agent
    if reviewer is None:
        raise NotAllowed("A verdict comes from a reviewer's own session. A person can approve or force a card.")
    _require_independent(uow, before)
    _require_present(uow, before, revision)
    if reviewer not in (panel := panel_of(uow, before)):
        raise NotAllowed(f"This card's reviewers are {' and '.join(panel) or 'not named'}. Comment on it instead.")
    others = [each for each in gate_of(before).reviews if each.reviewer != reviewer]
    card = with_gate(before, reviews=(*others, Review(reviewer, revision, verdict, notes)))
    card = _noted(uow, before, card, "reviewed", f"Review of revision {revision}: {verdict}.", notes)
    if verdict is Verdict.BLOCK:
        return block(uow, card, Stop.REVIEWER_BLOCK)
    return _go_on(uow, card, panel) if verdict is Verdict.PASS else _send_back(uow, card)


def record_check(
    uow: UnitOfWork, before: Card, revision: int, tests_passed: bool | None, eval_score: float | None, notes: str | None
) -> Card:
    if uow.caller.agent:
        _require_independent(uow, before)
        if uow.caller.agent_id not in [agent.id for agent in independent_reviewers(uow, before)]:
            raise NotAllowed("Only the board's reviewers, or a key with checks:write, can record a check.")
    _require_present(uow, before, revision)
    panel = panel_of(uow, before)
    card, findings, failed = before, [], tests_passed is False
    if tests_passed is not None:
        card = with_gate(card, tests_passed=tests_passed)
        findings.append("the tests passed" if tests_passed else "the tests failed")
    if eval_score is not None:
        card = with_gate(card, eval_score=eval_score)
        findings.append(f"the eval scored {eval_score}")
        if not clauses.meets_eval(gate_of(card)):
            failed = True
            findings.append(f"that is below {gate_of(card).eval_threshold}")
    card = _noted(uow, before, card, "checked", f"Check of revision {revision}: {', and '.join(findings)}.", notes)
    return _send_back(uow, card) if failed else _go_on(uow, card, panel)


def approve(uow: UnitOfWork, before: Card, revision: int, approved: bool, notes: str | None) -> Card:
    if not uow.caller.is_person:
        raise NotAllowed("Only a person can approve a card. Use a key that was issued to one.")
    _require_present(uow, before, revision)
    panel = panel_of(uow, before)
    word = "approved" if approved else "rejected"
    card = with_gate(before, approved_by=uow.caller.name if approved else None)
    card = _noted(uow, before, card, word, f"Revision {revision} is {word}.", notes)
    return _go_on(uow, card, panel) if approved else block(uow, card, Stop.HUMAN_REJECTED)


def advance(uow: UnitOfWork, before: Card, panel: Collection[str]) -> Card:
    """Take a card in review as far as it can go now."""
    awaiting = clauses.to_finish(before, policy_of(uow, before), list(panel))
    card = with_gate(before, awaiting=awaiting)
    gate = gate_of(card)
    if not awaiting:
        done = replace(card, status=CardStatus.DONE, note=gate.artifact)
        return save_card(uow, before, done, reason="passed_review", by=SYSTEM)
    if Clause.NO_REVIEWER in awaiting:
        return park_in_review(uow, card, f"It cannot be reviewed. {clauses.explained(awaiting)}")
    if not gate.awaits_verdict:
        if Clause.SCOPE in awaiting:
            return block(uow, card, Stop.SCOPE)
        if not gate.reported:
            # No agent will be woken for what is left, so the owner has to hear of it.
            next_event = uow.board(card.board_id).last_event + 1
            card = replace(with_gate(card, reported=True), unreported_since=next_event)
    return before if card == before else save_card(uow, before, card, reason="awaiting", by=SYSTEM)


def _go_on(uow: UnitOfWork, card: Card, panel: Collection[str]) -> Card:
    card = advance(uow, card, panel)
    if card.stage is Stage.IN_REVIEW and not card.handed_in and not uow.board(card.board_id).starts_nothing:
        # A reviewer may have lost its independence, in which case its replacement has yet to be woken.
        open_reviews = gating_of(uow, card.board_id).open_reviews
        if any(gate_of(card).verdict_of(name) is None and name not in open_reviews for name in panel):
            sweep_by(uow, card.board_id, uow.now)
    return card


def _noted(uow: UnitOfWork, before: Card, card: Card, reason: str, summary: str, notes: str | None) -> Card:
    card = save_card(uow, before, card, kind=EventKind.GATE_ATTEMPTED, reason=reason)
    add_comment(uow, card, summary if text.is_blank(notes) else f"{summary}\n\n{notes}", uow.caller)
    return card


def _send_back(uow: UnitOfWork, before: Card) -> Card:
    card = with_gate(before, retries=gate_of(before).retries + 1)
    if gate_of(card).retries > policy_of(uow, card).retry_ceiling:
        return block(uow, card, Stop.RETRY_CEILING)
    # The retry ceiling already bounds this loop, so the next wake does not count toward the wake limit.
    card = replace(back_in_line(card), wakes_spent=card.wakes_spent - 1, wake_reason=WakeReason.SENT_BACK)
    return save_card(uow, before, card, reason="sent_back")


def _require_independent(uow: UnitOfWork, card: Card) -> None:
    if fold(uow.caller.name) in involved(uow, card):
        raise NotIndependent(f"{uow.caller.name} had a part in the work on {card.id}. Leave it to its reviewers.")
    require_unbriefed(uow)


def _require_present(uow: UnitOfWork, card: Card, revision: int) -> None:
    gate = gate_of(card)
    if gate.stage is not Stage.IN_REVIEW:
        raise StaleRevision(f"{card.id} is in {gate.stage}, so no revision of it is in review. There is nothing to do.")
    if card.handed_in:
        raise StaleRevision(f"{card.id} has been through review, and waits to land. There is nothing to do.")
    if card.change and card.change.running:
        raise StaleRevision(f"The work of revision {gate.revision} is not committed yet. Try again shortly.")
    if revision != gate.revision:
        raise StaleRevision(f"Revision {gate.revision} is in review, not {revision}. Read the card again.")
    require_in_time(uow, card)
