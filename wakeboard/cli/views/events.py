"""History, as one sentence for each event."""

import textwrap
from collections.abc import Iterable
from datetime import date

import msgspec

from wakeboard.cli.output import bold, dim, say, width
from wakeboard.cli.views.formatting import word
from wakeboard.client import Event
from wakeboard.client.text import one_line

_ACTOR_WIDTH = 10
_INDENT = len("00:00:00  ") + _ACTOR_WIDTH + 2
_QUOTED_CHARACTERS = 200


def print_events(events: Iterable[Event], *, of_one_card: bool = False) -> bool:
    """Prints each event as it arrives. Returns whether there was any."""
    room, day = width(), date.min
    for event in events:
        at, actor, sentence = (
            event.at.astimezone(),
            one_line(event.actor.name),
            one_line(describe_event(event, of_one_card)),
        )
        if room is None:
            # In a pipe each line stands alone, for grep.
            print(
                f"{at:%Y-%m-%d %H:%M:%S}  {event.card_id or '-':<30}  {actor:<{_ACTOR_WIDTH}}  {sentence}", flush=True
            )
        else:
            if at.date() != day:
                say(bold(f"{at:%A %Y-%m-%d}"))
            lines = textwrap.wrap(sentence, max(20, room - _INDENT), break_on_hyphens=False)
            actor = actor if len(actor) <= _ACTOR_WIDTH else f"{actor[: _ACTOR_WIDTH - 1]}…"
            say([dim(f"{at:%H:%M:%S}  "), f"{actor:<{_ACTOR_WIDTH}}  ", f"\n{' ' * _INDENT}".join(lines)])
        day = at.date()
    return day != date.min


def describe_event(event: Event, of_one_card: bool = False) -> str:
    """What the event's actor did."""
    card, attempt = event.snapshot, event.attempt
    title = "it" if of_one_card else f'#{card.number} "{card.title}"' if card else "a card"
    because = f" ({word(event.reason)})" if event.reason else ""
    changed = {change.field: change.after for change in event.changes}
    match event.kind:
        case "SESSION_CHANGED":
            run = f"a run on {title}" if event.card_id else "a run"
            ended = event.reason in ("completed", "failed")
            return f"ended {run}{because}" if ended else f"{word(event.reason or 'changed')} {run}"
        case "BOARD_CHANGED" | "EDITED" if "archived" in changed:
            verb = "archived" if changed["archived"] else "unarchived"
            return f"{verb} {title if card else 'the board'}" + ", which is now paused" * ("paused" in changed)
        case "BOARD_CHANGED" if "paused" in changed:
            return "paused the board" if changed["paused"] else "resumed the board"
        case _ if card is None:
            return (
                f"changed the board's {', '.join(changed)}" if changed else f"board: {word(event.reason or 'changed')}"
            )
        case "CREATED":
            return f"created {title}" + (f" for {card.assignee}" if card.assignee else "")
        case _ if attempt and attempt.outcome == "REFUSED":
            why = ", ".join([word(attempt.refusal or ""), *attempt.clauses])
            return f"was refused moving {title} to {word(attempt.to_stage)} ({why})"
        case _ if attempt:
            return f"moved {title} to {word(attempt.to_stage)}{because}"
        case "MOVED":
            holder = f", with {card.assignee or 'nobody'}" if "assignee" in changed else ""
            return f"moved {title} to {word(card.status)}{holder}{because}"
        case "ASSIGNED":
            return f"assigned {title} to {card.assignee or 'nobody'}{because}"
        case "COMMENTED":
            verb = {"reply": "replied on", "question": "asked a person about"}.get(event.reason or "", "commented on")
            return f"{verb} {title}: {_cut(event.comment.body if event.comment else '')}"
        case "REPLY_CHANGED":
            return f"{'delivered' if event.reason == 'reply_delivered' else 'took back'} a reply on {title}"
        case "ATTACHMENT_CHANGED" if event.reason == "attached":
            return f"attached {changed.get('attachment')} to {title}"
        case "ATTACHMENT_CHANGED":
            return f"deleted an attachment of {title}{because * (event.reason != 'deleted')}"
        case "WOKEN":
            return f"woke {card.assignee} for {title}"
        case "REPORTED":
            return f"reported {title} to the board's owner{because}"
    edits = ", ".join(f"{field} = {_cut(msgspec.json.encode(value).decode())}" for field, value in changed.items())
    return f"changed {title}{because}" + (f": {edits}" if edits else "")


def _cut(text: str) -> str:
    return text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"
