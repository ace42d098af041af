"""The cards that each page last held, so that reading it again loads only those whose rows have changed.

On every read PostgreSQL still says which cards are on the page, and which version of each row is current. So nothing
in a record relies on events or on being told, and a change by another server or an import is seen like any other.

Each card also gets a version, under which others may keep what they make of it. That covers its `waiting` and `usage`
as well as its row, so it is renewed when an event touches the card too.
"""

from collections.abc import Hashable
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from operator import attrgetter
from typing import NamedTuple

import msgspec
from cachetools import LRUCache

from wakeboard.models.records.card import PROSE_FIELDS, Card
from wakeboard.models.storage.parameters import Parameters
from wakeboard.models.storage.rows import Row

# Identifies one version of a card's row within its board. `xmin` is the transaction that wrote it. A standby that
# takes over may use the numbers of lost transactions again, which the time tells apart.
STAMP = "concat(number, ' ', xmin, ' ', updated_at)"
_WITHOUT_PROSE = ", ".join(field for field in Card.__struct_fields__ if field not in PROSE_FIELDS)


class Stamped(Row, frozen=True):
    """A page as PostgreSQL gives it."""

    # In the page's order. None marks where a scan reached its limit without filling the page.
    stamps: list[str | None]
    # The cards that were not in the cache, by stamp.
    fresh: dict[str, Card]

    def __add__(self, rest: "Stamped") -> "Stamped":
        return Stamped(self.stamps + rest.stamps, self.fresh | rest.fresh)


NOTHING = Stamped([], {})
_new_versions = count(1)


class Moment(NamedTuple):
    """A board's newest event."""

    event: int
    at: datetime | None


class Touched(NamedTuple):
    """The cards that a board's events point at, up to some moment."""

    until: Moment
    card_ids: frozenset[str] = frozenset()
    assignees: frozenset[str] = frozenset()
    everything: bool = False


@dataclass(frozen=True, slots=True)
class CachedPage:
    """Never changed once made, so that readers who overlap cannot disturb each other."""

    has_prose: bool
    # These two are by stamp, in the page's order.
    cards: dict[str, Card]
    versions: dict[str, int]
    # The versions account for the events up to this one.
    moment: Moment | None
    bytes: int

    def sql_for(self, params: Parameters, page: str) -> str:
        """SQL for a Stamped. `page` gives each card's `id` and `stamp`, which OFFSET keeps from being worked out anew
        at each use.
        """
        known = f"SELECT string_to_table({params.bind(','.join(self.cards))}, ',')"
        card = f"SELECT card FROM (SELECT {'*' if self.has_prose else _WITHOUT_PROSE} FROM cards) card"
        return f"""SELECT coalesce(json_agg(stamp), '[]') AS stamps,
                          coalesce(json_object_agg(stamp, ({card} WHERE id = page.id))
                                   FILTER (WHERE stamp IS NOT NULL AND stamp NOT IN ({known})), '{{}}') AS fresh
                   FROM (SELECT * FROM ({page}) page OFFSET 0) page"""

    def updated(self, found: Stamped, touched: Touched) -> "CachedPage":
        either = self.cards | found.fresh
        cards = {stamp: either.pop(stamp) for stamp in found.stamps if stamp}
        gained, lost = sum(map(_bytes, found.fresh.values())), sum(map(_bytes, either.values()))
        until, card_ids, assignees, everything = touched
        old = {} if everything else self.versions
        versions = {}
        for stamp, card in cards.items():
            holds = stamp in old and card.id not in card_ids and card.assignee not in assignees
            versions[stamp] = old[stamp] if holds else next(_new_versions)
        return CachedPage(self.has_prose, cards, versions, until, self.bytes + gained - lost)


class PageCache:
    """The most recently read pages that fit in so many bytes."""

    def __init__(self, max_bytes: int) -> None:
        self._pages: LRUCache[Hashable, CachedPage] = LRUCache(max_bytes, getsizeof=attrgetter("bytes"))

    def get(self, key: Hashable, has_prose: bool) -> CachedPage:
        return self._pages.get((key, has_prose)) or CachedPage(has_prose, {}, {}, None, bytes=1_000)

    def put(self, key: Hashable, page: CachedPage) -> None:
        # One huge page must not push out all the others.
        if page.bytes <= self._pages.maxsize // 4:
            self._pages[key, page.has_prose] = page


def _bytes(card: Card) -> int:
    """A generous estimate of the memory that the card takes."""
    size = 1_500
    for text in (card.title, card.body, card.note, card.parked_because):
        if text:
            # Any other string takes up to 4 bytes a character, and as many again for its UTF-8 once it has been sent.
            size += len(text) * (1 if text.isascii() else 8)
    if any(parts := (card.metadata, card.labels, card.blockers, card.blocked_by, card.gate, card.runs, card.stopping)):
        nested = msgspec.json.encode(parts)
        values = len(nested) - len(nested.translate(None, b"{[,:"))
        size += len(nested) * (1 if nested.isascii() else 5) + 100 * values
    return size
