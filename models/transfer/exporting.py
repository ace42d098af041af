"""An organization as lines, a page at a time. Writes go on meanwhile, and each board still comes out as of one moment.

A board is read in the order of its history, and each card comes with its newest event. One that changes afterwards
comes again with the event of that change, and its last line counts. The page that reaches the end of the history
also holds the board itself.
"""

from collections.abc import Awaitable, Callable
from datetime import date, datetime
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from wakeboard.models.privacy.content import account_for, reads_content
from wakeboard.models.records.agent import Agent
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
from wakeboard.models.storage.reader import Select
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store
from wakeboard.models.transfer.format import EXPORTED, FORMAT
from wakeboard.models.transfer.lines import Header, board_at_rest, card_at_rest, session_at_rest

PAGE = 1_000
_PAGE_BYTES = 4_000_000
_MOST_READS = 100
# Agents, sessions and schedules can each hold a long text, and notes a shorter one.
_FEW = 200

_HISTORY = f"""
SELECT entry FROM (
    SELECT entry, sum(octet_length(entry::text)) OVER (ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) AS earlier
    FROM (SELECT json_build_object(
              'event', events,
              'comment', (SELECT comments FROM comments WHERE id = events.comment_id),
              'card', CASE WHEN number = (SELECT number FROM events newest WHERE card_id = events.card_id
                                          ORDER BY number DESC LIMIT 1)
                           THEN (SELECT cards FROM cards WHERE id = events.card_id) END) AS entry
          FROM events WHERE board_id = $1 AND number > $2 AND number <= $2 + $3 ORDER BY number OFFSET 0) entries
) sized WHERE coalesce(earlier, 0) < {_PAGE_BYTES}"""
_NEXT_BOARD = "SELECT * FROM boards WHERE organization_id = $1 AND id > $2 ORDER BY id LIMIT 1"
_NOTES = f"SELECT * FROM notes WHERE notebook_id = $1 AND number > $2::bigint ORDER BY number LIMIT {_FEW}"
# By agent, since one with no seat spends too. Every agent has a board's row, and its charges follow that.
_CHARGES = f"""SELECT * FROM charges WHERE agent_id = $1 AND day >= $2 AND (day > $2 OR id > $3)
               ORDER BY day, id LIMIT {PAGE}"""
_SESSIONS = f"SELECT * FROM sessions WHERE organization_id = $1 AND id > $2 ORDER BY id LIMIT {_FEW}"
_AGENTS = f"SELECT * FROM agents WHERE organization_id = $1 AND id > $2 ORDER BY id LIMIT {_FEW}"
_SCHEDULES = f"""SELECT * FROM schedules WHERE organization_id = $1 AND id > $2 AND deleted_at IS NULL
                 ORDER BY id LIMIT {_FEW}"""


class ExportPage(NamedTuple):
    lines: str
    # None after the last page.
    cursor: str | None


class _Place(NamedTuple):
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
    start = _Place("next_board") if after is None else _Place(*read_cursor(after, scope, str, str, int, str))
    page = _Page(caller, store.now())
    if after is None:
        page.add("wakeboard", Header(FORMAT, store.now(), reads_content(caller)))
    place = await store.read.on_indexes(lambda select: page.fill(select, start))
    for board_id, count in page.notes_shown.items():
        await account_for(store, caller, AuditAction.NOTES_READ, board_id, (), f"{count} exported")
    return ExportPage(page.text.decode(), place and make_cursor(scope, *place))


class _Page:
    """Each section adds some lines, and returns the place from which to go on."""

    def __init__(self, caller: Caller, now: datetime) -> None:
        self.text = bytearray()
        self.notes_shown: dict[str, int] = {}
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

    async def fill(self, select: Select, place: _Place) -> _Place | None:
        sections: dict[str, Callable[[Select, _Place], Awaitable[_Place | None]]] = {
            "next_board": self._next_board,
            "history": self._history,
            "notes": self._notes,
            "charges": self._charges,
            # Last, so that they include whatever a board names.
            "sessions": self._sessions,
            "agents": self._agents,
            "schedules": self._schedules,
        }
        if place.board_id:
            found = await select(Board, "SELECT * FROM boards WHERE id = $1", place.board_id)
            if not found or found[0].organization_id != self._caller.organization_id:
                raise bad_cursor()
            self._board = found[0]
        if place.section not in sections:
            raise bad_cursor()
        for _ in range(_MOST_READS):
            following = await sections[place.section](select, place)
            if following is None or self._lines >= PAGE or len(self.text) >= _PAGE_BYTES // 2:
                return following
            place = following
        return place

    async def _next_board(self, select: Select, place: _Place) -> _Place:
        boards = await select(Board, _NEXT_BOARD, self._caller.organization_id, place.board_id)
        if not boards:
            return _Place("sessions")
        (self._board,) = boards
        return _Place("history", self._board.id)

    async def _history(self, select: Select, place: _Place) -> _Place:
        board = self._board
        if board is None:
            raise bad_cursor()
        found = await select(_Found, _HISTORY, board.id, place.number, PAGE) if board.last_event else []
        entries = [row.entry for row in found]
        for entry in entries:
            self.add("event", entry.event)
            if entry.comment:
                self.add("comment", entry.comment)
            if entry.card:
                self.add("card", card_at_rest(entry.card))
        if entries and entries[-1].event.number < board.last_event:
            return place._replace(number=entries[-1].event.number)
        self.add("board", board_at_rest(board))
        return _Place("notes", board.id)

    async def _notes(self, select: Select, place: _Place) -> _Place:
        notes = await select(Note, _NOTES, place.board_id, place.number) if reads_content(self._caller) else []
        for note in notes:
            self.add("note", replace(note, digest=""))
            self.notes_shown[place.board_id] = self.notes_shown.get(place.board_id, 0) + 1
        return place._replace(number=notes[-1].number) if len(notes) == _FEW else _Place("charges", place.board_id)

    async def _charges(self, select: Select, place: _Place) -> _Place:
        if self._board is None:
            raise bad_cursor()
        try:
            day = date.fromordinal(place.number or 1)
        except (ValueError, OverflowError):
            raise bad_cursor() from None
        charges = await select(Charge, _CHARGES, self._board.owner_id, day, place.key)
        for charge in charges:
            self.add("charge", charge)
        if len(charges) == PAGE:
            return place._replace(number=charges[-1].day.toordinal(), key=charges[-1].id)
        return _Place("next_board", place.board_id)

    async def _sessions(self, select: Select, place: _Place) -> _Place:
        sessions = await select(Session, _SESSIONS, self._caller.organization_id, place.key)
        for session in sessions:
            # Erasure needs the subject to find the notes, so a file without notes need not name anyone.
            subject = session.subject if reads_content(self._caller) else None
            self.add("session", replace(session_at_rest(session, self._now), subject=subject))
        return place._replace(key=sessions[-1].id) if len(sessions) == _FEW else _Place("agents")

    async def _agents(self, select: Select, place: _Place) -> _Place:
        agents = await select(Agent, _AGENTS, self._caller.organization_id, place.key)
        for agent in agents:
            self.add("agent", agent)
        return place._replace(key=agents[-1].id) if len(agents) == _FEW else _Place("schedules")

    async def _schedules(self, select: Select, place: _Place) -> _Place | None:
        schedules = await select(Schedule, _SCHEDULES, self._caller.organization_id, place.key)
        for schedule in schedules:
            self.add("schedule", schedule)
        if len(schedules) == _FEW:
            return place._replace(key=schedules[-1].id)
        self.add("end", True)
        return None
