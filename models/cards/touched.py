"""Which cards' `waiting` or `usage` may have changed since some event. Those are not on a card's row.

The events say so, as they do to a dashboard that reloads only the cards that they point at.
"""

from collections.abc import Awaitable
from datetime import datetime

from wakeboard.models.page_cache import Moment, Touched
from wakeboard.models.records.board import Board
from wakeboard.models.records.event import EVERYONE, EventKind
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.reader import Reader
from wakeboard.models.storage.rows import Row

# Reading more than this would cost as much as treating every card as changed.
MOST_EVENTS = 200


class _Mention(Row, frozen=True):
    number: int
    at: datetime
    kind: EventKind
    card_id: str | None
    affected_ids: tuple[str, ...]
    affects: tuple[str, ...]

    @property
    def may_touch_any_card(self) -> bool:
        return EVERYONE in self.affects or (self.card_id is None and self.kind is not EventKind.SESSION_CHANGED)


_MENTIONS_FROM = NamedQuery(
    _Mention,
    """SELECT number, at, kind, card_id, affected_ids, affects FROM events
       WHERE board_id = wanted.board AND number BETWEEN wanted.first AND wanted.last ORDER BY number""",
    board="text",
    first="bigint",
    last="bigint",
)


def touched_since(read: Reader, board: Board, since: Moment | None) -> Touched | Awaitable[Touched]:
    """Up to the board's version at least. If that needs a look-up, it has begun when this returns."""
    now = Moment(board.last_event, board.last_event_at)
    if since == now:
        return Touched(now)
    everything = Touched(now, everything=True)
    if since is None or now.event - since.event > MOST_EVENTS:
        return everything

    def summarize(events: list[_Mention]) -> Touched:
        # After a restore or a failover, that event may be gone, or its number may be another's.
        if not events or Moment(events[0].number, events[0].at) != since:
            return everything
        news = events[1:]
        return Touched(
            Moment(events[-1].number, events[-1].at),
            frozenset(card_id for event in news for card_id in (event.card_id, *event.affected_ids) if card_id),
            frozenset(agent for event in news for agent in event.affects),
            everything=any(event.may_touch_any_card for event in news),
        )

    # A request that began later than this one may already have read the page.
    return read.then(_MENTIONS_FROM(board.id, since.event, max(since.event, now.event)), summarize)
