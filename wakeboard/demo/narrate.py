"""A board's events as sentences."""

from wakeboard.client import Event
from wakeboard.client.text import one_line
from wakeboard.client.types import Attempt


def narrate(event: Event) -> str | None:
    """None for bookkeeping that would only clutter the story."""
    card = event.snapshot
    if card is None:
        return None
    title = f'"{card.title}"'
    # Handing a parked card over also moves it, and one event tells of both.
    reassigned = event.kind == "MOVED" and card.status == "TODO" and any(c.field == "assignee" for c in event.changes)
    match "ASSIGNED" if reassigned else event.kind, card.status:
        case _ if (attempt := event.attempt) and attempt.from_stage:
            text = _gated_move(title, attempt, event.reason)
        case "SESSION_CHANGED", _ if card.stage == "IN_REVIEW" and event.reason == "queued":
            text = f"wakes a reviewer for {title}"
        case _, "DONE" if event.reason == "landed":
            text = f"lands {title}"
        case _, "DOING" if any(each.field == "change.state" and each.after == "QUEUED" for each in event.changes):
            text = f"queues {title} to land"
        case "CREATED", status:
            text = f"creates {title} for {card.assignee or 'nobody'}" + (", to wait" if status == "BLOCKED" else "")
        case "WOKEN", _:
            text = f"wakes {card.assignee} for {title}"
        case "ASSIGNED", _:
            text = f"assigns {title} to {card.assignee or 'nobody'}"
        case "COMMENTED", _ if event.comment and not event.comment.body.startswith("The work on this card is on"):
            text = f"comments on {title}: {event.comment.body}"
        case "REPORTED", _:
            text = f"puts {title} in the owner's digest"
        case "MOVED", "DOING":
            text = f"claims {title}"
        case "MOVED", "DONE":
            text = f"finishes {title}"
        case "MOVED", "BLOCKED" if event.reason == "parked":
            text = f"parks {title}"
        case "MOVED", "TODO" if event.reason == "healed":
            text = f"frees {title}, whose blockers are done"
        case "MOVED", status:
            text = f"moves {title} to {status.lower()}" + (f" ({event.reason})" if event.reason else "")
        case _:
            return None
    return f"{event.at.astimezone():%H:%M:%S}  {one_line(event.actor.name):<10}  {one_line(text)}"


def _gated_move(title: str, attempt: Attempt, reason: str | None) -> str:
    if attempt.outcome == "REFUSED":
        return f"tries to move {title} to {attempt.to_stage}, and is refused: {attempt.refusal}"
    because = f" ({reason.replace('_', ' ')})" if reason else ""
    return f"moves {title} from {attempt.from_stage} to {attempt.to_stage}{because}"
