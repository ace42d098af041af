from datetime import datetime
from enum import auto
from typing import Annotated, Any

import msgspec

from wakeboard.models.records.caller import Actor
from wakeboard.models.records.card import CardSnapshot
from wakeboard.models.records.gate import Attempt
from wakeboard.models.storage.columns import BigInt, References, table
from wakeboard.models.storage.paging import make_cursor
from wakeboard.models.storage.rows import Choice, Row

# In `Event.affects`: the cards of every agent. No agent's name is blank.
EVERYONE = ""
# The reason of the event which says that a text was replaced in its board's earlier events.
REDACTED = "redacted"


class EventKind(Choice):
    CREATED = auto()
    MOVED = auto()
    ASSIGNED = auto()
    EDITED = auto()
    COMMENTED = auto()
    WOKEN = auto()
    REPORTED = auto()
    SESSION_CHANGED = auto()
    BOARD_CHANGED = auto()
    GATE_ATTEMPTED = auto()
    REPLY_CHANGED = auto()
    ATTACHMENT_CHANGED = auto()


class FieldChange(msgspec.Struct, frozen=True, array_like=True):
    field: str
    before: Any
    after: Any


@table("events", unique=[("board_id", "number")], indexes=[("card_id", "number")])
class Event(Row, frozen=True, kw_only=True):
    board_id: Annotated[str, References("Board", db_constraint=False)]
    number: BigInt
    era: str
    kind: EventKind
    reason: str | None
    actor_id: str
    actor_name: str
    at: datetime
    card_id: Annotated[str | None, References("Card", db_constraint=False)]
    comment_id: Annotated[str | None, References("Comment", db_constraint=False)]
    session_id: Annotated[str | None, References("Session", db_constraint=False)]
    snapshot: CardSnapshot | None
    changes: tuple[FieldChange, ...]
    attempt: Attempt | None = None
    # Other cards whose `waiting` or `blocked_by` this changed: some by id, and the queued cards of some agents by name.
    affected_ids: tuple[str, ...]
    affects: tuple[str, ...]

    @classmethod
    def stand_ins(cls, stored: dict[str, Any], damaged: set[str]) -> dict[str, Any]:
        return {name: [] if name == "changes" else None for name in damaged & {"snapshot", "changes", "attempt"}}

    @property
    def actor(self) -> Actor:
        return Actor(self.actor_id, self.actor_name)

    @property
    def cursor(self) -> str:
        return event_cursor(self.board_id, self.number, self.era)


# These can hold whole briefs and notes, so lists load them only on request. Each maps to the SQL for its empty value.
DETAIL_FIELDS = {"snapshot": "NULL", "changes": "'[]'::json"}


def event_cursor(board_id: str, number: int, era: str) -> str:
    return make_cursor(board_id, number, era)
