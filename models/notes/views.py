"""The four ways to show notes to a model, and the choice of the biggest that fits a budget. No I/O."""

from collections.abc import Sequence
from enum import auto
from typing import NamedTuple

from wakeboard.models.errors import BadInput
from wakeboard.models.notes.tokens import PER_TOKEN, estimate_tokens, weigh
from wakeboard.models.records.note import Entry
from wakeboard.models.storage.rows import Choice, Row

MOST_TOKENS = 50_000
# No note's line is shorter, since it holds a session's id. This bounds how many notes a budget can show.
LEAST_TOKENS_A_NOTE = 10
MOST_TALLIES = 10


class View(Choice):
    """Biggest first."""

    FULL = auto()
    SECTION = auto()
    SUMMARY = auto()
    STUB = auto()


class NameCount(Row, frozen=True):
    name: str
    count: int
    # Those of the notes counted.
    labels: tuple[str, ...] = ()


class Selection(NamedTuple):
    """What a read asked for."""

    # Oldest first, each with its first sentence as its text. Older ones that could never fit may be left out.
    entries: Sequence[Entry]
    matching: int
    held: int
    by_kind_or_tag: bool


class Fit(NamedTuple):
    view: View
    heading: str
    entries: Sequence[Entry]


def fit(selection: Selection, biggest: View, budget: int) -> Fit | None:
    """None if only the stub is left."""
    entries, matching, held, by_kind_or_tag = selection
    if biggest is View.STUB:
        return None
    room = budget * PER_TOKEN
    has_all = len(entries) == matching
    # The weights of the newest one, two, three... notes together, for as long as they are within the budget.
    totals = [0]
    for entry in reversed(entries if biggest is not View.SUMMARY else ()):
        if (total := totals[-1] + weigh(_opening(entry)) + entry.weight) > room:
            break
        totals.append(total)

    heading = f"{matching} of {held} notes:"
    if biggest is View.FULL and len(totals) > matching and weigh(heading) + totals[-1] <= room:
        return Fit(View.FULL, heading, entries)
    for count in range(len(totals) - 1 if by_kind_or_tag else 0, 0, -1):
        heading = f"{count} of {held} notes, with {matching - count} older matches left out:"
        if weigh(heading) + totals[count] <= room:
            return Fit(View.SECTION, heading, entries[-count:])
    heading = f"{matching} of {held} notes, each cut to its first sentence:"
    if has_all and weigh(render(heading, entries)) <= room:
        return Fit(View.SUMMARY, heading, entries)
    return None


def render(heading: str, entries: Sequence[Entry]) -> str:
    return heading + "".join([_opening(entry) + _body(entry.text or "") for entry in entries])


def stub(
    held: int, newest: int, kinds: Sequence[NameCount], tags: Sequence[NameCount], budget: int
) -> tuple[str, list[NameCount]]:
    """The text, and the tags that it names. The counts come commonest first, and a tight budget gets fewer of them."""
    for most in (MOST_TALLIES, 3, 0):
        lines = [f"{held} notes, up to #{newest}. To read some, give kinds, tags, after, limit or a bigger budget."]
        for title, counts in (("Kinds", kinds), ("Tags", tags)):
            if listed := ", ".join(f"{counted.name} ({counted.count})" for counted in counts[:most]):
                lines.append(f"{title}: {listed}{', and more' if len(counts) > most else ''}")
        if (tokens := estimate_tokens(text := "\n".join(lines))) <= budget:
            return text, list(tags[:most])
    raise BadInput(f"A budget of {budget} tokens is too small even for the stub. Give at least {tokens}.")


def weigh_body(text: str) -> int:
    return weigh(_body(text))


def _opening(entry: Entry) -> str:
    tags = f" [{', '.join(entry.tags)}]" if entry.tags else ""
    older = f" (supersedes #{entry.supersedes})" if entry.supersedes else ""
    newer = f" (superseded by #{entry.superseded_by})" if entry.superseded_by else ""
    return f"\n#{entry.number} {entry.agent} ({entry.session_id}), {entry.kind}{tags}{older}{newer}: "


def _body(text: str) -> str:
    """Further lines are indented, so that a note cannot pass one of them off as another agent's note."""
    return "\n  ".join(text.splitlines())
