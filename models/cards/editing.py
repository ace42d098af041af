"""The operator's edit. It outranks the claim guards, but the card must come out sound."""

from collections.abc import Sequence
from typing import Any, TypedDict

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.agents.members import member
from wakeboard.models.cards import checks, moving, wake_limit
from wakeboard.models.cards.assigning import handed_to
from wakeboard.models.cards.blockers import check_blocker_count, with_blockers
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.creating import check_title
from wakeboard.models.cards.cycles import require_no_cycle
from wakeboard.models.cards.displacing import stop_displaced_runs
from wakeboard.models.records.agent import fold
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.refusals import VersionConflict
from wakeboard.models.unit_of_work import UnitOfWork

TODO, DOING, BLOCKED, DONE = CardStatus


class Edit(TypedDict, total=False):
    """What is left out stays as it is, and None empties a field."""

    title: str | None
    body: str | None
    note: str | None
    status: CardStatus | None
    assignee: str | None
    blocked_by: Sequence[str] | None
    priority: int | None
    labels: Sequence[str] | None
    metadata: Any


def plain_changes(edit: Edit) -> dict[str, Any]:
    """Check the edit, and return the fields that it sets without further consequence."""
    changes: dict[str, Any] = {}
    if "title" in edit:
        check_title(edit["title"])
        changes["title"] = (edit["title"] or "").strip()
    if "body" in edit:
        text.check_text("body", edit["body"], text.PROSE)
        changes["body"] = edit["body"] or ""
    if "note" in edit:
        text.check_text("note", edit["note"], text.PROSE)
        changes["note"] = None if text.is_blank(edit["note"]) else edit["note"]
    if "priority" in edit:
        text.check_priority(edit["priority"])
        changes["priority"] = edit["priority"] or 0
    if "labels" in edit:
        changes["labels"] = text.clean_labels(edit["labels"] or ())
    if "metadata" in edit:
        changes["metadata"] = {} if edit["metadata"] is None else edit["metadata"]
        text.check_metadata(changes["metadata"])
    text.check_text("assignee", edit.get("assignee"), text.PROSE)
    check_blocker_count(edit.get("blocked_by") or ())
    return changes


def edit_card(uow: UnitOfWork, before: Card, edit: Edit, expected_version: int | None) -> Card:
    if expected_version not in (None, before.version):
        raise VersionConflict(f"The card is at version {before.version}, not {expected_version}. Read it again.")
    card = replace(before, **plain_changes(edit))
    named_status = edit.get("status")
    reopened = before.status is DONE and named_status not in (None, DONE)
    if "blocked_by" in edit or reopened:
        # A done card's blockers are not kept current, so reopening looks at them again.
        card = with_blockers(uow, card, (edit["blocked_by"] or ()) if "blocked_by" in edit else before.blockers)
    if "assignee" in edit:
        card = _reassigned(uow, card, None if edit["assignee"] is None else member(uow, edit["assignee"]).name)
    elif reopened and card.assignee:
        card = replace(card, assignee=member(uow, card.assignee).name)
    require_no_cycle(uow, before, card)

    card = wake_limit.refill(_put_in(uow, card, named_status)) if named_status else _settled(uow, before, card, edit)
    if card.status is DONE:
        checks.require_note(card)
    save_card(uow, before, card)
    return stop_displaced_runs(uow, before, spare_own=False)


def needs_taking_over(card: Card, assignee: str | None) -> bool:
    """Whether only a key may make this assignment: it takes a card from its holder, or gives a done one to another."""
    if fold(assignee or "") == fold(card.assignee or ""):
        return False
    if card.status is DONE:
        return assignee is not None and card.gate is None
    return card.status is DOING and not (card.gate and card.gate.submitted_at)


def take_over(uow: UnitOfWork, before: Card, assignee: str | None) -> Card:
    """Put a doing or done card back in line for another agent, in one step."""
    if before.status is DOING:
        return edit_card(uow, before, {"assignee": assignee}, None)
    waits = with_blockers(uow, before, before.blockers).blocked_by
    return edit_card(uow, before, {"assignee": assignee, "status": BLOCKED if waits else TODO}, None)


def _reassigned(uow: UnitOfWork, card: Card, name: str | None) -> Card:
    if name != card.assignee:
        return replace(handed_to(uow, card, name), session_id=None)
    # A form may send the assignee back unchanged, which must not take the card from the run that has it.
    is_running = card.status is TODO and card.session_id and card.runs[card.session_id].started
    return wake_limit.refill(card) if is_running else handed_to(uow, card, name)


def _put_in(uow: UnitOfWork, card: Card, status: CardStatus) -> Card:
    if status is BLOCKED:
        return moving.blocked(uow, card)
    if status is DOING and card.status is not DOING:
        card = moving.handed_to_key(card)
    return replace(card, status=status)


def _settled(uow: UnitOfWork, before: Card, card: Card, edit: Edit) -> Card:
    """The status that the edit's other changes imply."""
    reassigned = card.status is DOING and card.assignee != before.assignee
    handed_out = card.parked and edit.get("assignee") is not None
    unblocked = card.status is BLOCKED and before.blocked_by and not card.blocked_by
    newly_waiting = card.status is TODO and "blocked_by" in edit
    # The run could not finish the card now, so the card waits and is woken again later.
    overtaken = card.status is DOING and card.session_id and not set(card.blocked_by) <= set(before.blocked_by)
    if reassigned or handed_out or unblocked or newly_waiting or overtaken:
        return replace(wake_limit.revive(uow, card), status=BLOCKED if card.blocked_by else TODO)
    return card
