"""Reading notes. Content is left in the database for a caller that may not see it."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any, NamedTuple

from msgspec.structs import replace
from tortoise.queryset import QuerySet

from wakeboard.models.errors import BadInput, Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.notes import NOTEBOOK
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.notes import views
from wakeboard.models.notes.notebooks import readable_notebook
from wakeboard.models.notes.reads import record_read
from wakeboard.models.notes.views import NameCount, Selection, View
from wakeboard.models.privacy.content import account_for, reads_content
from wakeboard.models.records.agent import fold
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.note import Entry, Note, Notebook, NoteScope, scope_of
from wakeboard.models.records.session import NoteRead, Session
from wakeboard.models.storage.paging import DEFAULT_SIZE, MAX_SIZE, Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.parameters import checked
from wakeboard.models.storage.querysets import count, fetch
from wakeboard.models.storage.rows import Count, Row
from wakeboard.models.store import Store
from wakeboard.models.text import is_storable

_PUBLIC = ("number", "session_id", "agent", "kind", "labels", "supersedes", "superseded_by", "created_at")
# The weight counts as content. Otherwise the view that fits a budget would reveal how long a text is.
_CONTENT = ("text", "tags", "weight")
_HIGHEST_NUMBER = 2**31 - 1

# A budgeted read is SQL, because building its querysets made the `notes_read` benchmark's reads a tenth slower.
_MATCHING = """FROM notes WHERE notebook_id = $1 AND number > $2::bigint AND ($3 OR superseded_by IS NULL)
               AND ($4::text[] IS NULL OR kind = ANY($4)) AND ($5::text[] IS NULL OR tags && $5)"""
_TEXTS = "SELECT number, text FROM notes WHERE notebook_id = $1 AND number = ANY($2::int[])"
_COMMONEST = f"GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {views.MOST_TALLIES + 1}"
_KINDS = f"SELECT kind AS name, count(*) FROM notes WHERE notebook_id = $1 {_COMMONEST}"
_TAGS = f"""SELECT tag AS name, count(*) FILTER (WHERE place IS NULL OR place = 1),
                   array_remove(array_agg(DISTINCT label), NULL) AS labels
            FROM notes CROSS JOIN unnest(tags) tag LEFT JOIN unnest(labels) WITH ORDINALITY l(label, place) ON true
            WHERE notebook_id = $1 {_COMMONEST}"""


class _Text(Row, frozen=True):
    number: int
    text: str


class Reading(NamedTuple):
    view: View
    text: str | None
    notes: Sequence[Entry]
    total: int


async def read_notes(
    store: Store,
    caller: Caller,
    *,
    session_id: str | None = None,
    board: str | None = None,
    scope: NoteScope | None = None,
    kinds: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
    after: int | None = None,
    limit: int | None = None,
    chain: bool | None = None,
    view: View | None = None,
    budget: int | None = None,
) -> Reading:
    """The biggest view that fits the budget, and is no bigger than the one named."""
    notebook_id = await readable_notebook(store, caller, scope, session_id, board)
    reading = _read_within_budget(store, caller, notebook_id, kinds, tags, after, limit, chain, view, budget)
    found, reader = await asyncio.gather(reading, _reader(store, caller))
    await _record_read(store, reader, notebook_id, found.notes)
    return found


async def find_notebook(
    store: Store,
    caller: Caller,
    *,
    session_id: str | None = None,
    board: str | None = None,
    scope: NoteScope | None = None,
) -> Notebook:
    return await _notebook(store, await readable_notebook(store, caller, scope, session_id, board))


async def _read_within_budget(
    store: Store,
    caller: Caller,
    notebook_id: str,
    kinds: Sequence[str] | None,
    tags: Sequence[str] | None,
    after: int | None,
    limit: int | None,
    chain: bool | None,
    view: View | None,
    budget: int | None,
) -> Reading:
    has_content = reads_content(caller)
    if tags and not has_content:
        caller.require(Scope.CONTENT_READ)
    if limit is not None and not 1 <= limit <= MAX_SIZE:
        raise BadInput(f"The limit is 1 to {MAX_SIZE} notes, not {limit}.")
    if budget is not None and budget < 1:
        raise BadInput(f"A budget is 1 token or more, not {budget}.")
    if limit is None and view is None and budget is None:
        limit = DEFAULT_SIZE
    budget = min(budget or views.MOST_TOKENS, views.MOST_TOKENS)

    filters = notebook_id, checked(after or 0), bool(chain), _folded(kinds), _folded(tags)
    most = 0 if view is View.STUB else budget // views.LEAST_TOKENS_A_NOTE + 1
    notebook, (entries, matching) = await asyncio.gather(
        _notebook(store, notebook_id), _newest(store, has_content, filters, limit, most)
    )
    held = max(notebook.held, matching)  # A note can land between the two statements.
    fit = views.fit(Selection(entries, matching, held, bool(kinds or tags)), view or View.FULL, budget)
    if fit is None:
        return await _stub(store, caller, notebook, budget)
    if not has_content:
        return Reading(fit.view, None, fit.entries, held)
    shown = fit.entries if fit.view is View.SUMMARY else await _with_texts(store, notebook_id, fit.entries)
    await _account_for(store, caller, notebook_id, shown)
    return Reading(fit.view, views.render(fit.heading, shown), shown, held)


async def list_notes(
    store: Store,
    caller: Caller,
    *,
    session_id: str | None = None,
    board: str | None = None,
    scope: NoteScope | None = None,
    chain: bool = True,
    first: int | None = None,
    after: str | None = None,
) -> Page[Entry]:
    """Whole notes a page at a time, oldest first: for people and scripts, who have no budget."""
    notebook_id = await readable_notebook(store, caller, scope, session_id, board)
    size = page_size(first)
    entries = await _oldest(store, caller, _after(notebook_id, read_position(after, notebook_id, 0), chain), size + 1)
    await _account_for(store, caller, notebook_id, entries[:size])
    await _record_read(store, await _reader(store, caller), notebook_id, entries[:size])
    total = partial(count, store.read.select, _after(notebook_id, None, chain))
    return page_of(entries, size, after, lambda entry: make_cursor(notebook_id, entry.number), total)


async def follow_notes(
    store: Store,
    caller: Caller,
    *,
    session_id: str | None = None,
    board: str | None = None,
    scope: NoteScope | None = None,
    after: int | None = None,
) -> AsyncGenerator[Entry, None]:
    """Every note after that number, once and in order. Without one, from now. Close it with `aclosing`."""
    notebook_id = await readable_notebook(store, caller, scope, session_id, board)
    if after is None:
        after = (await _notebook(store, notebook_id)).last_number
    async with aclosing(store.bus.watch(topics.notes_in(notebook_id))) as moments:
        async for _ in moments:
            try:
                while entries := await _oldest(store, caller, _after(notebook_id, after, True), DEFAULT_SIZE):
                    await _account_for(store, caller, notebook_id, entries)
                    for entry in entries:
                        yield entry
                    after = entries[-1].number
            except Unavailable:
                continue


def _after(notebook_id: str, number: int | None, chain: bool) -> QuerySet[Any]:
    notes = Note.model.filter(notebook_id=notebook_id, number__gt=min(max(number or 0, 0), _HIGHEST_NUMBER))
    return notes if chain else notes.filter(superseded_by=None)


def _folded(words: Sequence[str] | None) -> list[str] | None:
    return [fold(word) for word in words if is_storable(word)] if words else None


async def _notebook(store: Store, notebook_id: str) -> Notebook:
    return await store.read.one(NOTEBOOK(notebook_id)) or Notebook(id=notebook_id, guard_id="")


async def _oldest(store: Store, caller: Caller, notes: QuerySet[Any], size: int) -> list[Entry]:
    content = _CONTENT if reads_content(caller) else ()
    return await fetch(store.read.select, Entry, notes.order_by("number").limit(size).values(*_PUBLIC, *content))


async def _newest(
    store: Store, has_content: bool, filters: tuple[object, ...], limit: int | None, most: int
) -> tuple[list[Entry], int]:
    """At most `most` of the notes that the read takes, oldest first, and how many it takes in all."""
    if not most:
        return [], 0
    columns = ", ".join(_PUBLIC) + (", gist AS text, tags, weight" if has_content else "")
    newest = f"SELECT {columns} {_MATCHING} ORDER BY number DESC LIMIT {min(limit or most, most)}"
    entries = (await store.read.select(Entry, newest, *filters))[::-1]
    if len(entries) < most:
        return entries, len(entries)
    total = max((await store.read.select(Count, f"SELECT count(*) {_MATCHING}", *filters))[0].count, most)
    return entries, min(total, limit or total)


async def _with_texts(store: Store, notebook_id: str, entries: Sequence[Entry]) -> list[Entry]:
    rows = await store.read.select(_Text, _TEXTS, notebook_id, [entry.number for entry in entries])
    texts = {row.number: row.text for row in rows}
    return [replace(entry, text=texts[entry.number]) for entry in entries if entry.number in texts]


async def _stub(store: Store, caller: Caller, notebook: Notebook, budget: int) -> Reading:
    if not reads_content(caller):
        # Whether a budget is refused as too small must not depend on what the caller may read.
        views.stub(notebook.held, notebook.last_number, (), (), budget)
        return Reading(View.STUB, None, (), notebook.held)
    kinds, tags = await asyncio.gather(*[store.read.select(NameCount, sql, notebook.id) for sql in (_KINDS, _TAGS)])
    text, named = views.stub(notebook.held, notebook.last_number, kinds, tags, budget)
    if named:
        labels = [label for counted in named for label in counted.labels]
        await account_for(store, caller, AuditAction.NOTES_READ, notebook.id, labels, "tags only")
    return Reading(View.STUB, text, (), notebook.held)


async def _account_for(store: Store, caller: Caller, notebook_id: str, shown: Sequence[Entry]) -> None:
    if shown and reads_content(caller):
        labels = [label for entry in shown for label in entry.labels]
        detail = f"{len(shown)} of #{shown[0].number} to #{shown[-1].number}"
        await account_for(store, caller, AuditAction.NOTES_READ, notebook_id, labels, detail)


async def _reader(store: Store, caller: Caller) -> Session | None:
    return await store.read.one(SESSION(caller.session_id)) if caller.session_id else None


async def _record_read(store: Store, reader: Session | None, notebook_id: str, shown: Sequence[Entry]) -> None:
    if reader:
        newest = shown[-1].number if shown else None
        await record_read(store, reader, NoteRead(store.now(), scope_of(notebook_id), len(shown), newest))
