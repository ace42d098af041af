"""Finds events by time. A board's events never go back in time, so this needs no index beyond their numbers."""

from datetime import UTC, datetime

from wakeboard.models.records.board import Board
from wakeboard.models.storage.query import NamedQuery, Query
from wakeboard.models.storage.rows import Count

# Any further out, and a time zone could take a moment off the calendar.
_EARLIEST, _LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)

# A binary search. The event `low` is before the moment, and those after `high` are not.
_EVENTS_BEFORE = NamedQuery(
    Count,
    """WITH RECURSIVE halves(low, high) AS (
           SELECT 0::bigint, wanted.newest
           UNION ALL
           SELECT CASE WHEN early THEN middle ELSE low END, CASE WHEN early THEN high ELSE middle - 1 END
           FROM halves, LATERAL (
               SELECT number AS middle, at < wanted.moment AS early FROM events
               WHERE board_id = wanted.board AND number = (low + high + 1) / 2 OFFSET 0) probe
           WHERE low < high
       ) SELECT max(low) AS count FROM halves""",
    board="text",
    newest="bigint",
    moment="timestamptz",
)


def events_before(board: Board, moment: datetime) -> Query[Count]:
    """How many of the board's events came before the moment, which is also the number of the last of them."""
    return _EVENTS_BEFORE(board.id, board.last_event, on_calendar(moment))


def on_calendar(moment: datetime) -> datetime:
    """A caller's time as one that a query can take. Without a zone it is in UTC."""
    return min(max(moment.replace(tzinfo=moment.tzinfo or UTC), _EARLIEST), _LATEST)
