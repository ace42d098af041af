"""Reading a session's output, a page at a time."""

from datetime import datetime
from operator import attrgetter

from msgspec.structs import replace

from wakeboard.models.privacy.content import account_for
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.output import OutputEntry, OutputKind
from wakeboard.models.records.session import Session
from wakeboard.models.storage.paging import Page, make_cursor, page_size, read_position
from wakeboard.models.storage.querysets import fetch, given
from wakeboard.models.storage.reader import Select
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class ShownEntry(Row, frozen=True):
    """An entry as a reader gets it."""

    session_id: str
    number: int
    kind: OutputKind
    text: str
    tool: str | None
    at: datetime
    omitted_before: int = 0

    @property
    def cursor(self) -> str:
        return cursor_at(self.session_id, self.number)


COLUMNS = ("session_id", "number", "kind", "text", "tool", "at")


def cursor_at(session_id: str, number: int) -> str:
    return make_cursor(f"{session_id}:output", number)


def number_at(session_id: str, cursor: str | None) -> int:
    return read_position(cursor, f"{session_id}:output", 0)


def with_omissions(entries: list[ShownEntry], previous: int) -> list[ShownEntry]:
    """Notes on each entry how many are missing just before it. `previous` is the number before the first."""
    noted = []
    for entry in entries:
        omitted, previous = entry.number - previous - 1, entry.number
        noted.append(replace(entry, omitted_before=omitted) if omitted else entry)
    return noted


async def output_of(
    store: Store,
    caller: Caller,
    session: Session,
    *,
    first: int | None = None,
    after: str | None = None,
    last: int | None = None,
    before: str | None = None,
) -> Page[ShownEntry] | None:
    """Oldest first, from whichever end the page is taken. None for any caller but a key with content:read."""
    if not caller.has(Scope.CONTENT_READ):
        return None
    size, start = page_size(first, last), number_at(session.id, after)
    end = None if before is None else number_at(session.id, before)
    is_backwards = last is not None or (first is None and before is not None)
    entries = OutputEntry.model.filter(**given(session_id=session.id, number__gt=start, number__lt=end))

    async def read(select: Select) -> list[ShownEntry]:
        ordered = entries.order_by("-number" if is_backwards else "number")
        return await fetch(select, ShownEntry, ordered.limit(size + 1).values(*COLUMNS))

    found = await store.read.on_indexes(read)
    has_more, cursor_of = len(found) > size, attrgetter("cursor")
    if is_backwards:
        nodes = with_omissions(found[:size][::-1], found[-1].number if has_more else start)
        page = Page(nodes, before is not None, has_more, cursor_of)
    else:
        page = Page(with_omissions(found[:size], start), has_more, after is not None, cursor_of)
    if page.nodes:
        shown = f"entries {page.nodes[0].number} to {page.nodes[-1].number}"
        await account_for(store, caller, AuditAction.OUTPUT_READ, session.id, (), shown)
    return page
