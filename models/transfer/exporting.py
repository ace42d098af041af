"""An organization as lines, a page at a time. Writes continue meanwhile, yet each board is a consistent snapshot.

A board is read in the order of its history, and each card is written after its newest event. A card that changes later
is written again after the event of that change, and an import uses its last line. The board's own line is in the page
that reaches the end of its history.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from datetime import date, datetime
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from wakeboard.models.named_queries.events import WHOLE_EVENTS
from wakeboard.models.privacy.content import account_for, reads_content
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.attachment import Attachment, AttachmentChunk
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card
from wakeboard.models.records.charge import Charge
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event
from wakeboard.models.records.note import Note
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.records.session import Session
from wakeboard.models.storage.paging import bad_cursor, make_cursor, read_cursor
from wakeboard.models.storage.query import R
from wakeboard.models.storage.querysets import fetch
from wakeboard.models.storage.reader import Select
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store
from wakeboard.models.transfer.format import EXPORTED, FORMAT
from wakeboard.models.transfer.lines import (
    Header,
    board_without_run_state,
    card_without_run_state,
    session_without_run_state,
)

PAGE = 1_000
_PAGE_BYTES = 4_000_000
_MAX_READS = 100
# Agents, sessions and schedules can each hold a long text, and notes a shorter one.
_SMALL_PAGE = 200

# The running total includes its own row. With EXCLUDE CURRENT ROW, PostgreSQL would add it all up again for each row.
_HISTORY = f"""
SELECT entry FROM (
    SELECT entry, sum(octet_length(entry::text)) OVER (ROWS UNBOUNDED PRECEDING) AS total
    FROM (SELECT json_build_object(
              'event', events,
              'comment', (SELECT comments FROM comments WHERE id = events.comment_id AND number = events.number),
              'card', CASE WHEN number = (SELECT number FROM events newest WHERE card_id = events.card_id
                                          ORDER BY number DESC LIMIT 1)
                           THEN (SELECT cards FROM cards WHERE id = events.card_id) END) AS entry
          FROM {WHOLE_EVENTS}
          WHERE board_id = $1 AND number > $2 AND number <= $2 + $3 ORDER BY number OFFSET 0) entries
) sized WHERE total - octet_length(entry::text) < {_PAGE_BYTES}"""
_NOTES = f"SELECT * FROM notes WHERE notebook_id = $1 AND number > $2::bigint ORDER BY number LIMIT {_SMALL_PAGE}"
# Those that the board's exported history has. The id is that of one that is partly written, or else of the last one.
_ATTACHMENT = """SELECT * FROM attachments WHERE board_id = $1 AND state = 'STORED' AND number <= $2::bigint
                 AND id >= $3 AND (id > $3 OR $4) ORDER BY id LIMIT 1"""
_CHUNKS = """SELECT attachment_id, number, replace(encode(data, 'base64'), E'\\n', '') AS data FROM attachment_chunks
             WHERE attachment_id = $1 AND number >= $2::int ORDER BY number LIMIT 3"""
# Read by agent, since an agent that works on no board has charges too. They follow the agent's own board in the file.
_CHARGES = f"""SELECT * FROM charges WHERE agent_id = $1 AND day >= $2 AND (day > $2 OR id > $3)
               ORDER BY day, id LIMIT {PAGE}"""


class ExportPage(NamedTuple):
    lines: str
    # None after the last page.
    cursor: str | None


class _Position(NamedTuple):
    section: str
    board_id: str = ""
    number: int = 0
    key: str = ""


class _Entry(msgspec.Struct):
    event: Event
    comment: Comment | None
    card: Card | None


class _Found(Row, frozen=True):
    entry: _Entry


async def export_page(store: Store, caller: Caller, *, after: str | None = None) -> ExportPage:
    caller.require(Scope.AGENTS_READ)
    scope = f"{caller.organization_id}:export"
    start = _Position("next_board") if after is None else _Position(*read_cursor(after, scope, str, str, int, str))
    page = _Page(caller, store.now())
    if after is None:
        page.add("wakeboard", Header(FORMAT, store.now(), reads_content(caller)))
    position = await store.read.on_indexes(lambda select: page.fill(select, start))
    for board_id, count in page.notes_shown.items():
        await account_for(store, caller, AuditAction.NOTES_READ, board_id, (), f"{count} exported")
    await asyncio.gather(
        *[
            account_for(store, caller, AuditAction.ATTACHMENT_READ, each, (), "exported")
            for each in page.attachments_shown
        ]
    )
    return ExportPage(page.text.decode(), position and make_cursor(scope, *position))


class _Page:
    """Each section adds some lines, and returns the position to continue from."""

    def __init__(self, caller: Caller, now: datetime) -> None:
        self.text = bytearray()
        self.notes_shown: dict[str, int] = {}
        self.attachments_shown: set[str] = set()
        self._caller = caller
        self._now = now
        self._lines = 0
        self._encoder = msgspec.json.Encoder()
        self._board: Board | None = None

    def add(self, kind: str, value: object) -> None:
        if kind in EXPORTED:
            value = msgspec.convert(value, EXPORTED[kind][1], from_attributes=True)
        self._encoder.encode_into({kind: value}, self.text, -1)
        self.text += b"\n"
        self._lines += 1

    async def fill(self, select: Select, position: _Position) -> _Position | None:
        sections: dict[str, Callable[[Select, _Position], Awaitable[_Position | None]]] = {
            "next_board": self._next_board,
            "history": self._history,
            "attachments": self._attachments,
            "notes": self._notes,
            "charges": self._charges,
            # These come last, so that they include everything that a board refers to.
            "sessions": self._sessions,
            "agents": self._agents,
            "schedules": self._schedules,
        }
        if position.board_id:
            board = Board.model.filter(id=position.board_id, organization_id=self._caller.organization_id)
            if not (found := await fetch(select, Board, board)):
                raise bad_cursor()
            self._board = found[0]
        if position.section not in sections:
            raise bad_cursor()
        for _ in range(_MAX_READS):
            following = await sections[position.section](select, position)
            if following is None or self._lines >= PAGE or len(self.text) >= _PAGE_BYTES // 2:
                return following
            position = following
        return position

    async def _after(
        self, select: Select, record: type[R], last_id: str, limit: int | None = None, **filters: Any
    ) -> list[R]:
        """The organization's next records of one kind."""
        rows = record.model.filter(organization_id=self._caller.organization_id, id__gt=last_id, **filters)
        return await fetch(select, record, rows.order_by("id").limit(limit or _SMALL_PAGE))

    async def _next_board(self, select: Select, position: _Position) -> _Position:
        boards = await self._after(select, Board, position.board_id, limit=1)
        if not boards:
            return _Position("sessions")
        (self._board,) = boards
        return _Position("history", self._board.id)

    async def _history(self, select: Select, position: _Position) -> _Position:
        board = self._board
        if board is None:
            raise bad_cursor()
        found = await select(_Found, _HISTORY, board.id, position.number, PAGE) if board.last_event else []
        entries = [row.entry for row in found]
        for entry in entries:
            self.add("event", entry.event)
            if entry.comment:
                self.add("comment", entry.comment)
            if entry.card:
                self.add("card", card_without_run_state(entry.card))
        if entries and entries[-1].event.number < board.last_event:
            return position._replace(number=entries[-1].event.number)
        self.add("board", board_without_run_state(board))
        return (
            _Position("attachments", board.id, board.last_event) if board.last_event else _Position("notes", board.id)
        )

    async def _attachments(self, select: Select, position: _Position) -> _Position:
        """A file's own line follows its chunks, so one deleted midway leaves only chunks, which an import skips.

        The position's key is a file's id, and then its next chunk's number if it is only partly written.
        """
        attachment_id, _, next_chunk = position.key.partition(":")
        if next_chunk and not re.fullmatch("[0-9]{1,4}", next_chunk):
            raise bad_cursor()
        arguments = position.board_id, position.number, attachment_id, bool(next_chunk)
        if not (found := reads_content(self._caller) and await select(Attachment, _ATTACHMENT, *arguments)):
            return _Position("notes", position.board_id)
        (attachment,) = found
        start = int(next_chunk) if attachment.id == attachment_id else 0
        chunks = await select(AttachmentChunk, _CHUNKS, attachment.id, start)
        for chunk in chunks:
            self.add("attachment_chunk", chunk)
        self.attachments_shown.add(attachment.id)
        if start + len(chunks) < attachment.chunk_count and chunks:
            return position._replace(key=f"{attachment.id}:{start + len(chunks)}")
        self.add("attachment", attachment)
        return position._replace(key=attachment.id)

    async def _notes(self, select: Select, position: _Position) -> _Position:
        notes = await select(Note, _NOTES, position.board_id, position.number) if reads_content(self._caller) else []
        for note in notes:
            self.add("note", replace(note, digest=""))
            self.notes_shown[position.board_id] = self.notes_shown.get(position.board_id, 0) + 1
        return (
            position._replace(number=notes[-1].number)
            if len(notes) == _SMALL_PAGE
            else _Position("charges", position.board_id)
        )

    async def _charges(self, select: Select, position: _Position) -> _Position:
        if self._board is None:
            raise bad_cursor()
        try:
            day = date.fromordinal(position.number or 1)
        except (ValueError, OverflowError):
            raise bad_cursor() from None
        charges = await select(Charge, _CHARGES, self._board.owner_id, day, position.key)
        for charge in charges:
            self.add("charge", charge)
        if len(charges) == PAGE:
            return position._replace(number=charges[-1].day.toordinal(), key=charges[-1].id)
        return _Position("next_board", position.board_id)

    async def _sessions(self, select: Select, position: _Position) -> _Position:
        sessions = await self._after(select, Session, position.key)
        for session in sessions:
            # Erasure needs the subject to find the notes, so a file without notes need not name anyone.
            subject = session.subject if reads_content(self._caller) else None
            self.add("session", replace(session_without_run_state(session, self._now), subject=subject))
        return position._replace(key=sessions[-1].id) if len(sessions) == _SMALL_PAGE else _Position("agents")

    async def _agents(self, select: Select, position: _Position) -> _Position:
        agents = await self._after(select, Agent, position.key)
        for agent in agents:
            self.add("agent", agent)
        return position._replace(key=agents[-1].id) if len(agents) == _SMALL_PAGE else _Position("schedules")

    async def _schedules(self, select: Select, position: _Position) -> _Position | None:
        schedules = await self._after(select, Schedule, position.key, deleted_at=None)
        for schedule in schedules:
            self.add("schedule", schedule)
        if len(schedules) == _SMALL_PAGE:
            return position._replace(key=schedules[-1].id)
        self.add("end", True)
        return None
