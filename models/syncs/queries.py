"""Finding a sync's cards, and what has come of each together with the cards below it."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from wakeboard.models.errors import BadInput
from wakeboard.models.named_queries.syncs import CARD_FOR_SOURCE
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.records.change import Change
from wakeboard.models.records.source import Source
from wakeboard.models.storage.paging import page_size
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

MOST_KEYS = 100


class SyncedCard(NamedTuple):
    card: Card
    source: Source


class Work(NamedTuple):
    finished: bool
    landed_as: list[str]
    unlanded_branches: list[str]
    given_up: int


class _Part(Row, frozen=True):
    status: CardStatus
    outcome: Outcome | None
    completed_at: datetime | None
    change: Change | None


def _tree_of(card_id: str) -> str:
    """SQL that defines `tree`: a card and all the cards below it."""
    return f"""WITH RECURSIVE tree AS (
                   SELECT {card_id}::text AS id
                   UNION SELECT child.id::text FROM tree, LATERAL (
                       SELECT id FROM cards WHERE parent_id = tree.id OFFSET 0) child)"""


_PARTS = NamedQuery(
    _Part,
    f"""{_tree_of("wanted.card")} SELECT part.* FROM tree, LATERAL (
            SELECT status, outcome, completed_at, change FROM cards WHERE id = tree.id OFFSET 0) part
        ORDER BY completed_at""",
    card="text",
)
# The first three conditions are those of the index `cards_result_unsent`.
_UNREPORTED = NamedQuery(
    Card,
    f"""SELECT * FROM cards top WHERE source IS NOT NULL AND status = 'DONE' AND source->>'reported' IS NULL
        AND organization_id = wanted.organization AND source->>'sync' = wanted.sync
        AND NOT EXISTS ({_tree_of("top.id")}
                        SELECT FROM tree WHERE (SELECT status <> 'DONE' FROM cards WHERE id = tree.id))
        ORDER BY completed_at, id LIMIT wanted.size""",
    organization="text",
    sync="text",
    size="int",
)


async def synced_cards(store: Store, caller: Caller, keys: Sequence[str]) -> list[SyncedCard]:
    caller.require(Scope.AGENTS_READ)
    if len(keys) > MOST_KEYS:
        raise BadInput(f"Give at most {MOST_KEYS} keys.")
    found = await asyncio.gather(*[store.read.all(CARD_FOR_SOURCE(caller.organization_id, key)) for key in keys])
    return [SyncedCard(card, card.source) for cards in found for card in cards if card.source]


async def unreported_cards(store: Store, caller: Caller, name: str, first: int | None) -> list[SyncedCard]:
    """A lead often finishes its card as soon as it has handed the work out, so the cards below count too."""
    caller.require(Scope.AGENTS_READ)
    cards = await store.read.all(_UNREPORTED(caller.organization_id, name, page_size(first)))
    return [SyncedCard(card, card.source) for card in cards if card.source]


async def work_on(store: Store, caller: Caller, card: Card) -> Work:
    caller.require(Scope.AGENTS_READ)
    parts = await store.read.all(_PARTS(card.id))
    changes = [part.change for part in parts if part.change]
    completed = [part.change for part in parts if part.change and part.outcome is Outcome.COMPLETED]
    cancelled_at = [part.completed_at for part in parts if part.outcome is Outcome.CANCELLED and part.completed_at]
    return Work(
        finished=all(part.status is CardStatus.DONE for part in parts),
        landed_as=list(dict.fromkeys(change.landed_as for change in changes if change.landed_as)),
        unlanded_branches=[each.branch for each in completed if each.file_count and each.head != each.landed_head],
        # Whoever finished the card knew of the earlier ones.
        given_up=sum(at > card.completed_at for at in cancelled_at) if card.completed_at else 0,
    )
