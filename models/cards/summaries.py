"""Related cards in short, for a model to read: without their briefs, and with only the start of a long note."""

import asyncio
from collections.abc import Sequence
from datetime import datetime

from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.records.gate import Gate
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Count, Row
from wakeboard.models.store import Store


class Summary(Row, frozen=True, kw_only=True):
    id: str
    title: str
    status: CardStatus
    outcome: Outcome | None
    assignee: str | None
    parked_because: str | None
    at_wake_limit: bool
    gate: Gate | None
    completed_at: datetime | None
    note: str | None
    note_is_cut: bool

    @property
    def state(self) -> str:
        if self.outcome is Outcome.CANCELLED:
            return "cancelled"
        return self.status.lower() if self.parked_because is None else "parked"


_SUMMARIES = """SELECT id, title, status, outcome, assignee, parked_because, at_wake_limit, gate, completed_at,
                       left(note, wanted.longest) AS note,
                       coalesce(substr(note, wanted.longest + 1, 1) <> '', false) AS note_is_cut FROM cards"""
_SUMMARY = NamedQuery(Summary, f"{_SUMMARIES} WHERE id = wanted.id", id="text", longest="int")
_CHILDREN = NamedQuery(
    Summary,
    f"""SELECT child.* FROM (SELECT id FROM cards WHERE parent_id = wanted.card
                             ORDER BY status = 'DONE', number LIMIT wanted.size) chosen,
        LATERAL ({_SUMMARIES} WHERE id = chosen.id OFFSET 0) child""",
    card="text",
    size="int",
    longest="int",
)
CHILD_COUNT = NamedQuery(Count, "SELECT count(*) FROM cards WHERE parent_id = wanted.card", card="text")
_GOALS = NamedQuery(
    Summary,
    f"""WITH RECURSIVE above(id, height) AS (
            SELECT wanted.card, 1
            UNION ALL SELECT (SELECT parent_id FROM cards WHERE id = above.id)::text, height + 1 FROM above
            WHERE id IS NOT NULL AND height < wanted.size
        ) SELECT goal.* FROM above, LATERAL ({_SUMMARIES} WHERE id = above.id OFFSET 0) goal ORDER BY height""",
    card="text",
    size="int",
    longest="int",
)


async def summaries_of(store: Store, card_ids: Sequence[str], longest_note: int) -> list[Summary]:
    """In the order of the ids, which are those of cards that the caller may read."""
    found = await asyncio.gather(*[store.read.all(_SUMMARY(card_id, longest_note)) for card_id in card_ids])
    return [summary for summaries in found for summary in summaries]


async def children_of(store: Store, card: Card, most: int, longest_note: int) -> tuple[list[Summary], int]:
    """The open ones first, then the oldest first. Also how many there are in all."""
    found, (total,) = await asyncio.gather(
        store.read.all(_CHILDREN(card.id, most, longest_note)), store.read.all(CHILD_COUNT(card.id))
    )
    return found, total.count


async def goals_above(store: Store, card: Card, most: int) -> list[Summary]:
    """Its parent, then that card's parent, and so on. They come without their notes."""
    return await store.read.all(_GOALS(card.parent_id, most, 0)) if card.parent_id else []
