"""What an append adds to a session's output, and which part of a long output is kept. No I/O."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.access.tokens import KEY_PREFIX, SESSION_PREFIX
from wakeboard.models.named_queries.sign_in import CODE_PREFIX
from wakeboard.models.records.output import Output, OutputEntry, OutputKind
from wakeboard.models.refusals import InvalidInput

MOST_RUNS = 500
MOST_ENTRIES = 2_000
# Sizes are in characters. Each entry counts for some more, so that the number of rows is bounded too.
KEPT_AT_START = 5_000_000
KEPT_AT_END = 5_000_000
_ENTRY_OVERHEAD = 64
# Trimming reads all of a run's rows, so it waits for this much more output.
_TRIM_EVERY = 500_000
_TOKEN = re.compile(f"(?:{KEY_PREFIX}|{SESSION_PREFIX}|{CODE_PREFIX})[A-Za-z0-9_-]{{43}}")


class NewEntry(NamedTuple):
    kind: OutputKind
    text: str
    tool: str | None = None


class Append(NamedTuple):
    session_id: str
    # How many entries this sender has produced for the session before these.
    offset: int
    entries: Sequence[NewEntry]


def check(appends: Sequence[Append]) -> None:
    text.check_count("runs", appends, MOST_RUNS)
    if len({append.session_id for append in appends}) < len(appends):
        raise InvalidInput("A session is named twice. Put all of its entries together.", "runs")
    if any(append.offset < 0 for append in appends):
        raise InvalidInput("An offset counts the entries before these, so it is 0 or more.", "offset")
    entries = [entry for append in appends for entry in append.entries]
    text.check_count("entries", entries, MOST_ENTRIES)
    for entry in entries:
        if len(entry.text) > text.PROSE:
            raise InvalidInput(f"An entry holds at most {text.PROSE:,} characters. Split it into several.", "text")
        if entry.tool and len(entry.tool) > text.TITLE:
            raise InvalidInput(f"A tool's name has at most {text.TITLE} characters. Shorten it.", "tool")


def extend(before: Output, append: Append, now: datetime, *, by_session: bool) -> tuple[Output, list[OutputEntry]]:
    """Entries that this sender has sent before are left out. Those that it skipped use up their numbers."""
    sent = before.sent_by_session if by_session else before.sent_by_gateway
    fresh = append.entries[max(sent - append.offset, 0) :]
    if before.erased or not fresh:
        return before, []
    number, size, entries = before.last_number + max(append.offset - sent, 0), before.size, []
    for entry in fresh:
        words, tool = _storable(entry.text), entry.tool and _storable(entry.tool)
        number += 1
        size += len(words) + len(tool or "") + _ENTRY_OVERHEAD
        entries.append(
            OutputEntry(
                organization_id=before.organization_id,
                session_id=before.id,
                number=number,
                kind=entry.kind,
                text=words,
                tool=tool,
                size_so_far=size,
                at=now,
            )
        )
    counter = {"sent_by_session" if by_session else "sent_by_gateway": append.offset + len(append.entries)}
    hour = now.replace(minute=0, second=0, microsecond=0)
    after = replace(before, version=before.version + 1, last_number=number, size=size, written_hour=hour, **counter)
    return after, entries


def trim_through(before: Output, after: Output) -> int | None:
    """If it is time to trim: the entries past the kept start are dropped, up to this `size_so_far`."""
    is_due = after.size // _TRIM_EVERY > before.size // _TRIM_EVERY and after.size > KEPT_AT_START + KEPT_AT_END
    return after.size - KEPT_AT_END if is_due else None


def _storable(words: str) -> str:
    return _TOKEN.sub("[masked]", words if text.is_storable(words) else text.make_storable(words, text.PROSE))
