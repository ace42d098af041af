"""Fits sections into the briefing's length, and quotes the text in them that is not ours."""

from collections.abc import Sequence
from dataclasses import dataclass

from wakeboard.models.text import block_quoted

MOST_CHARACTERS = 24_000
# Rather than cut every text of a long list to less than this, the list's last entries are left out.
_SHORTEST_QUOTE = 160
# Kept free in a list that may lose entries, for "[N more not shown." beside the section's own `more`.
_OMISSION = 40


@dataclass(frozen=True, slots=True)
class Entry:
    # Our own words. A title or a name in them goes through `text.quoted`.
    line: str
    # Anyone else's text, as it was stored. It is quoted under the line, and cut if need be.
    text: str | None = None
    # How to read the whole text if it is cut, where the section's `more` does not say.
    whole: str = ""
    # Set if `text` is only the start of what is stored.
    is_partial: bool = False


@dataclass(frozen=True, slots=True)
class Section:
    """One with no entries is left out."""

    title: str
    # The most important first, since the last are the first to be left out.
    entries: Sequence[Entry]
    # A sentence on how to read what was cut or left out.
    more: str = ""
    # Its share of the room when there is too little. What a section does not need goes to the others.
    weight: int = 1
    # How many further entries exist that were not loaded.
    unloaded: int = 0


def lay_out(sections: Sequence[Section], room: int = MOST_CHARACTERS) -> str:
    drafts = [_Draft(section) for section in sections if section.entries]
    room -= sum(draft.overhead for draft in drafts)
    shares = _share_out(room, [draft.need for draft in drafts], [draft.section.weight for draft in drafts])
    return "\n\n".join(draft.within(share) for draft, share in zip(drafts, shares, strict=True))


class _Draft:
    """A section with its texts quoted. Each size counts the line break that comes before its line."""

    def __init__(self, section: Section) -> None:
        self.section = section
        self._quotes = [f"\n{block_quoted(entry.text)}" if entry.text else "" for entry in section.entries]
        self._needs = [
            len(quoted) + (len(_cut_mark(entry)) if entry.is_partial else 0)
            for entry, quoted in zip(section.entries, self._quotes, strict=True)
        ]
        self.overhead = len(f"\n\n## {section.title}\n{section.more}") + _OMISSION
        self.need = sum(self._needs) + sum(len(entry.line) + 1 for entry in section.entries)

    def within(self, room: int) -> str:
        section, shown, least = self.section, 0, 0
        for entry, need in zip(section.entries, self._needs, strict=True):
            least += len(entry.line) + 1 + min(need, _SHORTEST_QUOTE + len(_cut_mark(entry)))
            if least > room:
                break
            shown += 1
        entries = section.entries[:shown]
        floors = [
            min(need, _SHORTEST_QUOTE + len(_cut_mark(entry)))
            for entry, need in zip(entries, self._needs, strict=False)
        ]
        spare = room - sum(len(entry.line) + 1 for entry in entries) - sum(floors)
        extras = _share_out(
            spare, [need - floor for need, floor in zip(self._needs, floors, strict=False)], [1] * shown
        )

        parts, needs_more = [f"## {section.title}"], False
        for entry, quoted, floor, extra in zip(entries, self._quotes, floors, extras, strict=False):
            if entry.is_partial or len(quoted) > floor + extra:
                mark = _cut_mark(entry)
                quoted = quoted[: floor + extra - len(mark)].rstrip("\n") + mark
                needs_more = needs_more or not entry.whole
            parts.append(f"\n{entry.line}{quoted}")
        if left_out := len(section.entries) - shown + section.unloaded:
            parts.append(f"\n[{left_out:,} more not shown. {section.more}".rstrip() + "]")
        elif needs_more and section.more:
            parts.append(f"\n[{section.more}]")
        return "".join(parts)


def _cut_mark(entry: Entry) -> str:
    return f"\n[Cut here. {entry.whole}]" if entry.whole else "\n[Cut here.]"


def _share_out(room: int, needs: Sequence[int], weights: Sequence[int]) -> list[int]:
    """Each gets its need or its weighted share, whichever is less. The modest go first, and leave more for the rest."""
    shares, weight_left, room = [0] * len(needs), sum(weights), max(room, 0)
    for index in sorted(range(len(needs)), key=lambda each: needs[each] / weights[each]):
        shares[index] = min(needs[index], room * weights[index] // weight_left)
        room -= shares[index]
        weight_left -= weights[index]
    return shares
