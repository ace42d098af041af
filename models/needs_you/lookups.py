"""What the rule reads. Each query follows an index that leaves out the cards which are done or on their way."""

from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import Session
from wakeboard.models.storage.query import NamedQuery

MOST_ITEMS = 500
NOTE_CHARACTERS = 500
_MOST_QUEUED = 1_000


def _columns(record: type[Card | Session], **replaced: str) -> str:
    return ", ".join(f"{replaced[name]} AS {name}" if name in replaced else name for name in record.__struct_fields__)


# Without the long texts, so these records are never shown or stored.
CARD_COLUMNS = _columns(Card, body="''", metadata="'{}'::json", source="NULL", note=f"left(note, {NOTE_CHARACTERS})")
_SESSION_COLUMNS = _columns(Session, message="NULL", result="NULL", metadata="'{}'::json")

BOARDS = NamedQuery(Board, "SELECT * FROM boards WHERE organization_id = wanted.id AND opened", id="text")

# The condition and the order are those of the index `cards_stopped`. Parked cards come last, since they can be many.
STOPPED_CARDS = NamedQuery(
    Card,
    f"""SELECT {CARD_COLUMNS} FROM cards WHERE organization_id = wanted.id
        AND status <> 'DONE' AND (parked_because IS NOT NULL OR deleted_assignee IS NOT NULL
            OR (status = 'DOING' AND in_flight AND session_id IS NULL)
            OR (gate->>'stage' = 'BACKLOG' AND assignee IS NOT NULL))
        AND board_id <> ALL(ARRAY(SELECT id FROM boards WHERE organization_id = wanted.id AND archived_at IS NOT NULL))
        ORDER BY (parked_because IS NULL OR question IS NOT NULL) DESC, id DESC LIMIT {MOST_ITEMS + 1}""",
    id="text",
)
IN_REVIEW = NamedQuery(
    Card,
    f"""SELECT {CARD_COLUMNS} FROM cards WHERE board_id = wanted.board
        AND gate IS NOT NULL AND gate->>'stage' = 'IN_REVIEW'""",
    board="text",
)
# Those that wait for approval and, of each landing queue, the one that has waited longest in line.
_HANDED_IN = f"""(SELECT {CARD_COLUMNS} FROM cards
                  WHERE organization_id = wanted.id AND change->>'handed_in_at' IS NOT NULL OFFSET 0) handed_in"""
HANDED_IN_CARDS = NamedQuery(
    Card,
    f"""(SELECT * FROM {_HANDED_IN} WHERE change->>'state' = 'APPROVAL' ORDER BY id DESC LIMIT {MOST_ITEMS + 1})
        UNION ALL
        (SELECT DISTINCT ON (change->>'queue') * FROM {_HANDED_IN} WHERE change->>'state' IN ('QUEUED', 'CHECKING')
         ORDER BY change->>'queue', updated_at, id)""",
    id="text",
)

# Two ways to the unassigned cards that an assigned one waits on, each with one such card. The rule takes the shorter.
_WAITS = "status = 'BLOCKED' AND assignee IS NOT NULL"
_UNASSIGNED = "assignee IS NULL AND status <> 'DONE'"
_PAIRS = f"""SELECT {CARD_COLUMNS} FROM cards
             WHERE id = ANY(ARRAY(SELECT unnest(ARRAY[blocker, waiter]) FROM pairs LIMIT {2 * (MOST_ITEMS + 1)}))"""
AWAITED_FROM_BLOCKED = NamedQuery(
    Card,
    f"""WITH pairs AS (
            SELECT blocker, min(id) AS waiter FROM cards, unnest(blocked_by) blocker
            WHERE board_id = wanted.board AND {_WAITS}
            AND (SELECT {_UNASSIGNED} FROM cards WHERE id = blocker) GROUP BY blocker
        ) {_PAIRS}""",
    board="text",
)
AWAITED_FROM_UNASSIGNED = NamedQuery(
    Card,
    f"""WITH pairs AS (
            SELECT own.id AS blocker, waiting.id AS waiter
            FROM (SELECT id FROM cards WHERE board_id = wanted.board AND {_UNASSIGNED} OFFSET 0) own, LATERAL (
                SELECT id FROM (SELECT * FROM cards WHERE blockers <> '{{}}' AND blockers @> ARRAY[own.id::text]
                                OFFSET 0) dependent WHERE {_WAITS} LIMIT 1) waiting
        ) {_PAIRS}""",
    board="text",
)

_READY = f"SELECT {CARD_COLUMNS} FROM cards WHERE board_id = wanted.board AND ready"
A_READY_CARD = NamedQuery(Card, f"{_READY} ORDER BY assignee, priority DESC, number LIMIT 1", board="text")
A_READY_CARD_OF = NamedQuery(
    Card, f"{_READY} AND assignee = wanted.agent ORDER BY priority DESC, number LIMIT 1", board="text", agent="text"
)

# Given `column = x ORDER BY id`, PostgreSQL may walk all sessions by id. Only the right index has the order of a range.
_SESSIONS = f"SELECT {_SESSION_COLUMNS} FROM sessions"
_OF_ORGANIZATION = f"{_SESSIONS} WHERE organization_id BETWEEN wanted.id AND wanted.id"
_STARTED = "parent_id IS NULL AND started_at IS NOT NULL"
LIVE_SESSIONS = NamedQuery(
    Session,
    f"""({_OF_ORGANIZATION} AND status = 'QUEUED' ORDER BY organization_id, id LIMIT {_MOST_QUEUED})
        UNION ALL {_SESSIONS} WHERE organization_id = wanted.id AND status = 'RUNNING' """,
    id="text",
)
NEWEST_STARTED = NamedQuery(
    Session, f"{_OF_ORGANIZATION} AND {_STARTED} ORDER BY organization_id DESC, id DESC LIMIT 1", id="text"
)
LAST_RUN_ON = NamedQuery(
    Session,
    f"""{_SESSIONS} WHERE card_id BETWEEN wanted.card AND wanted.card AND {_STARTED}
        ORDER BY card_id DESC, id DESC LIMIT 1""",
    card="text",
)
A_RUN_OF = NamedQuery(
    Session,
    f"""{_SESSIONS} WHERE agent_id BETWEEN wanted.agent AND wanted.agent AND started_at IS NOT NULL
        ORDER BY agent_id DESC, id DESC LIMIT 1""",
    agent="text",
)
