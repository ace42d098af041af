"""Cards and comments as a model reads them. Fields that are rarely set appear only when they are set."""

from typing import Any

from wakeboard.models.access.withholding import is_partial, is_withheld
from wakeboard.models.cards.summaries import Summary
from wakeboard.models.records.attachment import Attachment
from wakeboard.models.records.card import Card
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.gate import Gate

NOTE_IN_A_LIST = 200


def card_line(card: Card) -> dict[str, Any]:
    """A card in a list. Lists stay in the model's context, so this has no brief, and only the start of a long note."""
    note = card.note or ""
    line = _heading(card) | _without_empty({"note": note[:NOTE_IN_A_LIST], "note_cut": len(note) > NOTE_IN_A_LIST})
    return _without_blanks(card, line)


def summary_line(card: Summary) -> dict[str, Any]:
    """A blocker or a child of the card that is being read."""
    rare = {
        "outcome": card.outcome and card.outcome.lower(),
        "parked": card.parked_because is not None,
        "note": card.note,
        "note_cut": card.note_is_cut,
    }
    line = {"id": card.id, "title": card.title, "status": card.status.lower(), "assignee": card.assignee}
    return line | _without_empty(rare)


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _without_blanks(record: Card | Gate, view: dict[str, Any]) -> dict[str, Any]:
    """A model that may not read the board would take a blank, such as the status todo, for the truth."""
    if not is_partial(record):
        return view
    return {name: value for name, value in view.items() if name == "stage" or not is_withheld(record, name)}


def _heading(card: Card) -> dict[str, Any]:
    line = {
        "id": card.id,
        "title": card.title,
        "status": card.status.lower(),
        "assignee": card.assignee,
        "blocked_by": card.blocked_by,
    }
    rare = {
        "stage": card.stage and card.stage.lower(),
        "outcome": card.outcome and card.outcome.lower(),
        "parked": card.parked,
        "archived": card.archived,
        "priority": card.priority,
        "labels": card.labels,
        "parent_id": card.parent_id,
    }
    return line | _without_empty(rare)


def card_view(card: Card) -> dict[str, Any]:
    view = _heading(card) | {
        "board_id": card.board_id,
        "body": card.body,
        "note": card.note,
        "woken_session_id": card.woken_session_id,
        "reported_status": card.reported_status and card.reported_status.lower(),
        "wake_count": card.wake_count,
        "created_at": card.created_at,
        "updated_at": card.updated_at,
    }
    if card.gate:
        view["gate"] = _gate_view(card.gate)
    if card.change and card.change.head:
        view["change"] = {"branch": card.change.branch, "head": card.change.head, "state": card.change.state.lower()}
    if card.handed_in:  # Or a model would take `doing` to mean that its move to done had failed.
        view["handed_in"] = (
            "Its agent's part is over. It becomes done by itself, once its work is committed and landed."
        )
    return _without_blanks(card, view | {"metadata": card.metadata} if card.metadata else view)


def _gate_view(gate: Gate) -> dict[str, Any]:
    """Reviewers' notes are among the comments already."""
    view = {
        "criteria": gate.criteria,
        "risk": gate.risk.lower(),
        "scope": gate.scope,
        "eval_threshold": gate.eval_threshold,
        "deadline": gate.deadline,
        "revision": gate.revision,
        "artifact": gate.artifact,
        "paths": gate.paths,
        "confidence": gate.confidence,
        "awaiting": gate.awaiting,
        "retries": gate.retries,
        "blocked_reason": gate.blocked_reason,
    }
    return _without_blanks(gate, {name: value for name, value in view.items() if value not in (None, ())})


def comment_view(comment: Comment) -> dict[str, Any]:
    return {
        "id": comment.id,
        "card_id": comment.card_id,
        "author": comment.author_id,
        "author_name": comment.author_name,
        "body": comment.body,
        "created_at": comment.created_at,
    } | _without_empty({"attachment_ids": comment.attachment_ids})


def attachment_view(attachment: Attachment) -> dict[str, Any]:
    return {
        "id": attachment.id,
        "name": attachment.name,
        "type": attachment.media_type,
        "bytes": attachment.size,
        "author_name": attachment.author_name,
    }
