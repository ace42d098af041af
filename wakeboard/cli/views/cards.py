"""One card, in full."""

from collections.abc import Iterable, Mapping

import msgspec

from wakeboard.cli.output import Cell, bold, dim, print_fields, print_section, say
from wakeboard.cli.times import local
from wakeboard.cli.views.attachments import file_size
from wakeboard.cli.views.formatting import spend, state, word
from wakeboard.client import Attachment, Card, Comment
from wakeboard.client.attachments import CommentWithAttachments
from wakeboard.client.text import one_line
from wakeboard.client.types import CardSnapshot, CardWithUsage, Gate


def column(card: Card | CardSnapshot) -> str:
    """Its stage if it has one, else its status."""
    stage = card.stage if isinstance(card, CardSnapshot) else card.gate and card.gate.stage
    return stage or card.status


def is_archived(card: Card | CardSnapshot) -> bool:
    return card.archived if isinstance(card, CardSnapshot) else card.archived_at is not None


def status_sentence(card: Card) -> str:
    """One or two sentences: where the card is, and what it waits for."""
    if "status" in card.withheld:
        return f"{card.id} is saved. This key may not read where it stands."
    where = "cancelled" if card.outcome == "CANCELLED" else word(column(card))
    where += " and archived" * is_archived(card)
    holder = f", with {card.assignee}" if card.assignee and card.status != "DONE" else ""
    return f"#{card.number} {card.id} is {where}{holder}." + (f" {card.waiting.message}" if card.waiting else "")


def print_card(
    card: CardWithUsage,
    comments: Iterable[CommentWithAttachments],
    attachments: Iterable[Attachment],
    names: Mapping[str, str],
) -> None:
    say(bold(one_line(card.title)))
    status = state("CANCELLED" if card.outcome == "CANCELLED" else column(card))
    blockers = [f"{names[each]}{'' if each in card.blocked_by else '  (done)'}" for each in card.blockers]
    print_fields(
        [
            ("number", f"#{card.number}"),
            ("id", card.id),
            ("status", [status, " (parked)" * card.parked]),
            ("waiting", card.waiting.message if card.waiting else None),
            ("options", "\n".join(map(one_line, card.question.options)) if card.question else None),
            ("assignee", card.assignee),
            ("blocked by", "\n".join(blockers)),
            ("part of", card.parent_id and names[card.parent_id]),
            ("priority", str(card.priority or "")),
            ("labels", one_line(", ".join(card.labels))),
            *(_gate_fields(card.gate) if card.gate else []),
            ("spent", spend(card.usage)),
            ("wakes", str(card.wake_count or "")),
            ("created", f"{local(card.created_at)} by {one_line(card.created_by.name)}"),
            ("started", local(card.started_at)),
            ("finished", local(card.completed_at)),
            ("archived", local(card.archived_at)),
            ("version", str(card.version)),
            ("metadata", msgspec.json.encode(card.metadata).decode() if card.metadata else None),
        ]
    )
    print_section("Brief", card.body)
    if card.gate:
        print_section("Acceptance criteria", card.gate.criteria)
        print_section("Artifact", card.gate.artifact)
    print_section("Note", card.note)
    print_section("Attachments", "\n".join(map(_file_line, attachments)))
    for comment in comments:
        details = dim(f"  {local(comment.created_at)}{_delivery(comment)}")
        files = [f"Attached: {_file_line(each)}" for each in comment.attachments]
        print_section([bold(one_line(comment.author.name)), details], "\n".join([comment.body, *files]))


def _file_line(attachment: Attachment) -> str:
    return f"{attachment.id}  {one_line(attachment.name)} ({file_size(attachment.size)})"


def _delivery(comment: Comment) -> str:
    if not comment.is_reply:
        return ""
    return f"  reply, delivered {local(comment.delivered_at)}" if comment.delivered_at else "  reply, not delivered yet"


def _gate_fields(gate: Gate) -> list[tuple[str, Cell | None]]:
    reviews: list[tuple[str, Cell | None]] = [
        ("review", [state(each.verdict), " ", one_line(f"by {each.reviewer}. {each.notes or ''}")])
        for each in gate.reviews
    ]
    return [
        ("stopped by", gate.blocked_reason),
        ("risk", word(gate.risk)),
        ("scope", ", ".join(gate.scope)),
        ("deadline", local(gate.deadline)),
        ("revision", str(gate.revision or "")),
        ("paths", ", ".join(gate.paths)),
        ("confidence", None if gate.confidence is None else f"{gate.confidence:g}"),
        *reviews,
        ("awaiting", ", ".join(gate.awaiting)),
        ("sent back", str(gate.retries or "")),
    ]
