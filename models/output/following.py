"""Following output as it comes. A follower is only a cursor: a signal tells it when to read PostgreSQL again."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.boards.refs import writable_board
from wakeboard.models.errors import BadInput, Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.output.queries import COLUMNS, ShownEntry, cursor_at, number_at, with_omissions
from wakeboard.models.privacy.content import account_for
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.output import OutputKind
from wakeboard.models.refusals import NoBoard
from wakeboard.models.storage.paging import MAX_SIZE, bad_cursor
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

LINE_CHARACTERS = 200
_LINES_SECONDS = 0.5
_BATCH_CHARACTERS = 200_000


class OutputBatch(NamedTuple):
    entries: list[ShownEntry]
    cursor: str
    ended: bool


class OutputLine(Row, frozen=True):
    session_id: str
    card_id: str | None
    kind: OutputKind
    text: str
    tool: str | None
    at: datetime


class _Progress(Row, frozen=True):
    organization_id: str
    # A session that the server has ended keeps its lease until its run has stopped.
    is_over: bool
    last_number: int | None


_PROGRESS = NamedQuery(
    _Progress,
    """SELECT organization_id, ended_at IS NOT NULL AND lease_until IS NULL AS is_over,
              (SELECT last_number FROM outputs WHERE id = wanted.id) AS last_number
       FROM sessions WHERE id = wanted.id""",
    id="text",
)
_NEXT = "FROM output_entries WHERE session_id = $1 AND number > $2 ORDER BY number"
_ENTRIES_AFTER = f"""SELECT {", ".join(COLUMNS)} FROM (SELECT * {_NEXT} LIMIT {MAX_SIZE}) page
                     WHERE size_so_far <= (SELECT size_so_far {_NEXT} LIMIT 1) + {_BATCH_CHARACTERS} ORDER BY number"""
# A tool call says the most at its start, and anything else at its end. Entries that are blank are passed over.
_LINES = NamedQuery(
    OutputLine,
    rf"""SELECT run.id AS session_id, coalesce(later_card_id, card_id) AS card_id, kind, tool, at,
                CASE kind WHEN 'TOOL_CALL' THEN left(text, 1000) ELSE right(rtrim(text, E' \t\r\n'), 1000) END AS text
         FROM sessions run, LATERAL (
             SELECT * FROM output_entries
             WHERE session_id = run.id AND number > (SELECT last_number - 10 FROM outputs WHERE id = run.id)
             AND (tool IS NOT NULL OR text ~ '\S') ORDER BY number DESC LIMIT 1) entry
         WHERE run.organization_id = wanted.organization AND status = 'RUNNING' AND board_id = wanted.board
         ORDER BY run.id LIMIT {MAX_SIZE}""",
    organization="text",
    board="text",
)


async def follow_output(
    store: Store, caller: Caller, *, session_id: str, after: str | None = None
) -> AsyncGenerator[OutputBatch, None]:
    """Every kept entry past the cursor, once and in order, until the run is over. Close it with `aclosing`."""
    caller.require(Scope.CONTENT_READ)
    progress = await store.read.one(_PROGRESS(session_id))
    if progress is None or progress.organization_id != caller.organization_id:
        raise BadInput(f"There is no session {text.quoted(session_id)}.")
    number = number_at(session_id, after)
    if progress.last_number is not None and number > progress.last_number:
        raise bad_cursor()
    await account_for(store, caller, AuditAction.OUTPUT_READ, session_id, (), f"followed from entry {number + 1}")

    with (
        _news_of(store, caller, session_id) as news,
        store.bus.listening(topics.end_of(session_id), lambda _: news.set()),
    ):
        while True:
            await news.wait()
            news.clear()
            try:
                # In this order: whatever was sent before the run's end is then among the entries.
                (progress,) = await store.read.all(_PROGRESS(session_id))
                last = progress.last_number or 0
                entries = await _entries_after(store, session_id, number) if last > number else []
            except Unavailable:
                continue  # The bus's backstop brings the next try.
            number = entries[-1].number if entries else max(number, last)
            ended = progress.is_over and number >= last
            if entries or ended:
                yield OutputBatch(entries, cursor_at(session_id, number), ended)
            if ended:
                return
            if number < last:
                news.set()


async def follow_lines(store: Store, caller: Caller, *, board: str | None) -> AsyncGenerator[list[OutputLine], None]:
    """The latest line of each of a board's running sessions: now, and when one changes. Close it with `aclosing`."""
    caller.require(Scope.CONTENT_READ)
    try:
        board_id = await writable_board(store, caller, board)
    except NoBoard as refusal:
        raise BadInput(refusal.message) from None
    await account_for(store, caller, AuditAction.OUTPUT_READ, board_id, (), "followed the latest lines")

    shown = None
    with _news_of(store, caller, board_id) as news:
        while True:
            await news.wait()
            news.clear()
            with suppress(Unavailable):
                lines = await store.read.then(_LINES(caller.organization_id, board_id), _as_lines)
                if lines != shown:
                    yield (shown := lines)
                    await asyncio.sleep(_LINES_SECONDS)


async def _entries_after(store: Store, session_id: str, number: int) -> list[ShownEntry]:
    entries = await store.read.together_on_indexes(ShownEntry, _ENTRIES_AFTER, session_id, number)
    return with_omissions(entries, number)


def _as_lines(entries: list[OutputLine]) -> list[OutputLine]:
    def line_of(entry: OutputLine) -> str:
        lines = entry.text.strip().splitlines() or [""]
        return lines[0 if entry.kind is OutputKind.TOOL_CALL else -1].strip()[:LINE_CHARACTERS]

    return [replace(entry, text=line_of(entry)) for entry in entries]


@contextmanager
def _news_of(store: Store, caller: Caller, session_or_board_id: str) -> Iterator[asyncio.Event]:
    """An event that is set now, and whenever this session or board may have more output."""
    news, wanted = asyncio.Event(), session_or_board_id.encode()

    def hear(ids: bytes) -> None:
        if not ids or wanted in ids:
            news.set()

    news.set()
    with store.bus.listening(topics.output_of(caller.organization_id), hear):
        yield news
