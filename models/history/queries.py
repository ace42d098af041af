"""A board's history: paged, replayed, and followed live."""

import re
from collections.abc import AsyncGenerator, Callable, Collection, Hashable
from datetime import datetime
from functools import partial
from typing import NamedTuple

from wakeboard.models.agents.members import named
from wakeboard.models.boards.queries import find_board, require_reader
from wakeboard.models.boards.refs import no_board
from wakeboard.models.errors import BadInput
from wakeboard.models.events.timeline import events_before
from wakeboard.models.named_queries.events import CARD_EVENTS_AFTER, CARD_EVENTS_BEFORE, EVENTS_AFTER, WHOLE_EVENTS
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card, CardSnapshot
from wakeboard.models.records.event import DETAIL_FIELDS, Event, EventKind
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_cursor, read_position
from wakeboard.models.storage.parameters import Parameters
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

_PAST_THE_END = 2**63 - 1
_ACTOR_ID = re.compile(r"(ses|key|usr)_[0-9a-z]{26}")
_WITHOUT_DETAILS = ", ".join(f"{DETAIL_FIELDS.get(field, field)} AS {field}" for field in Event.__struct_fields__)
# Cards that were created later have no snapshot yet. They all come last, so dropping them leaves no hole in a page.
_CARDS_AT = f"""
SELECT snapshot FROM (
    SELECT (SELECT snapshot FROM {WHOLE_EVENTS} WHERE card_id = cards.id AND number <= $2 ORDER BY number DESC LIMIT 1)
    FROM cards WHERE board_id = $1 AND number > $3 AND number <= $2 ORDER BY number LIMIT $4
) page WHERE snapshot IS NOT NULL"""


class _Past(Row, frozen=True):
    snapshot: CardSnapshot


async def event_number(store: Store, board_id: str, cursor: str | None) -> int:
    """The event that a cursor stands for; 0 without one."""
    if cursor is None:
        return 0
    number, era = read_cursor(cursor, board_id, int, str)
    if number:
        event = await store.read.one(EVENTS_AFTER(board_id, number - 1, 1))
        if event is None or event.era != era:
            raise BadInput("That cursor is not in this board's history. Was a backup restored? Load the board anew.")
    return int(number)


async def find_event(store: Store, board: Board, number: int) -> Event | None:
    return await store.read.one(EVENTS_AFTER(board.id, number - 1, 1)) if 1 <= number <= board.last_event else None


async def list_events(
    store: Store,
    board: Board,
    *,
    kinds: Collection[EventKind] | None = None,
    actor: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    first: int | None = None,
    after: str | None = None,
    last: int | None = None,
    before: str | None = None,
    details: bool = True,
) -> Page[Event]:
    """Oldest first. `actor` is an id or a name; `since` is included and `until` is not.

    Without `details`, every event's DETAIL_FIELDS are blank.
    """
    size = page_size(first, last)
    low = await event_number(store, board.id, after)
    high = board.last_event if before is None else await event_number(store, board.id, before) - 1
    if since is not None:
        low = max(low, await store.read.count(events_before(board, since)))
    if until is not None:
        high = min(high, await store.read.count(events_before(board, until)))
    if actor and (agent := await store.read.one(named(board.organization_id, actor))):
        actor = agent.name
    params = Parameters()
    sql = _between(params, board, low, high, kinds, (actor or "").strip(), size + 1, last is not None)
    sql = sql if details else f"SELECT {_WITHOUT_DETAILS} FROM ({sql}) events"
    events = await store.read.on_indexes(lambda select: select(Event, sql, *params.arguments))
    if last is None:
        return page_of(events, size, after, _cursor_of)
    return Page(events[:size][::-1], before is not None, len(events) > size, _cursor_of)


def _between(
    params: Parameters,
    board: Board,
    low: int,
    high: int,
    kinds: Collection[EventKind] | None,
    actor: str,
    limit: int,
    newest_first: bool,
) -> str:
    """SQL for the first or last matching events whose numbers are above `low`, and at most `high`."""
    order = "DESC" if newest_first else ""
    on_board = f"board_id = {params.bind(board.id)}"
    if kinds is None and not actor:
        low, high = (max(low, high - limit), high) if newest_first else (low, min(high, low + limit))
        within = f"number > {params.bind(low)} AND number <= {params.bind(high)}"
        sql = f"SELECT * FROM {WHOLE_EVENTS} WHERE {on_board} AND {within} ORDER BY number {order}"
    else:
        if not actor:
            key, value = "kind", "wanted.kind"
        elif _ACTOR_ID.fullmatch(actor.lower()):
            key, value = "actor_id", params.bind(actor.lower())
        else:
            key, value = "lower(actor_name)", f"lower({params.bind(actor)})"
        above, up_to = f"number > {params.bind(low)}", f"number <= {params.bind(high)}"
        near_end, far_end = (up_to, above) if newest_first else (above, up_to)
        size = params.bind(limit)
        # A scan for each kind. With BETWEEN in place of `=`, only the index on `key` gives its order.
        wanted = params.bind(list(set(EventKind if kinds is None else kinds)))
        sql = f"""SELECT events.* FROM unnest({wanted}::text[]) wanted(kind), LATERAL (
                      SELECT * FROM {WHOLE_EVENTS}
                      WHERE {on_board} AND {near_end} AND {key} BETWEEN {value} AND {value}
                      {"AND kind = wanted.kind" if actor else ""} ORDER BY {key} {order}, number {order} LIMIT {size}
                  ) events WHERE {far_end} ORDER BY number {order} LIMIT {size}"""
    return sql


async def card_history(
    store: Store,
    caller: Caller,
    card: Card,
    *,
    first: int | None = None,
    after: str | None = None,
    last: int | None = None,
    before: str | None = None,
) -> Page[Event]:
    """Oldest first. With `last`, the newest of those between the cursors."""
    require_reader(caller)
    size = page_size(first, last)
    low = await event_number(store, card.board_id, after)
    high = _PAST_THE_END if before is None else await event_number(store, card.board_id, before)
    if last is None:
        events = await store.read.all(CARD_EVENTS_AFTER(card.id, low, size + 1))
        return page_of([event for event in events if event.number < high], size, after, _cursor_of)
    events = await store.read.all(CARD_EVENTS_BEFORE(card.id, low, high, size + 1))
    return Page(events[:size][::-1], before is not None, len(events) > size, _cursor_of)


async def cards_at(
    store: Store, board: Board, cursor: str, *, first: int | None = None, after: str | None = None
) -> Page[CardSnapshot]:
    """The cards as they stood just after an event, oldest first."""
    size = page_size(first)
    moment = await event_number(store, board.id, cursor)
    scope = f"{board.id}@{moment}"
    start = read_position(after, scope, 0)
    rows = await store.read.on_indexes(lambda select: select(_Past, _CARDS_AT, board.id, moment, start, size + 1))
    return page_of([row.snapshot for row in rows], size, after, lambda snapshot: make_cursor(scope, snapshot.number))


class BoardEvents(NamedTuple):
    # Equal for two of these if they have the same board and filters.
    topic: Hashable
    # The number of the event at the cursor.
    start: int
    # Gives batches of the events after a number. Close it with `aclosing`.
    after: Callable[[int], AsyncGenerator[list[Event], None]]


async def follow_board(
    store: Store,
    caller: Caller,
    *,
    board: str | None = None,
    after: str | None = None,
    card_id: str | None = None,
    kinds: Collection[EventKind] | None = None,
) -> BoardEvents:
    """The events after the cursor, or from now without one."""
    found = await find_board(store, caller, board)
    if found is None:
        raise BadInput(no_board(caller, board).message)
    start = found.last_event if after is None else await event_number(store, found.id, after)

    def wanted(event: Event) -> bool:
        return (card_id is None or event.card_id == card_id) and (kinds is None or event.kind in kinds)

    is_filtered = card_id is not None or kinds is not None
    store.feed.catch_up(found)
    topic = found.id, card_id, None if kinds is None else frozenset(kinds)
    return BoardEvents(topic, start, partial(store.feed.follow, found, wanted=wanted if is_filtered else None))


def _cursor_of(event: Event) -> str:
    return event.cursor
