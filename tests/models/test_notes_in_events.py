"""A long note is stored once, and every event still shows it."""

import asyncio
import random
from contextlib import aclosing

from tests.support.transfer import empty_organization, exported, imported, of_kind, signed_in_again
from wakeboard.models.cards.commands import comment_on_card
from wakeboard.models.history.queries import card_history, cards_at
from wakeboard.models.records.event import EventKind

# Random, so that PostgreSQL cannot compress them.
FIRST, SECOND = (random.Random(seed).randbytes(10_000).hex() for seed in (1, 2))
SIZES = "SELECT pg_column_size(snapshot) FROM events WHERE board_id = $1 AND kind = 'COMMENTED'"


async def test_a_comment_does_not_store_the_note_again_and_every_read_has_it(world, database_url, redis_url):
    store, card, expected = world.store, await world.create(), [None]
    for note in (FIRST, SECOND, None, "Short", FIRST):
        await world.edit(card, note=note)
        await asyncio.gather(*[comment_on_card(store, world.admin, card_id=card.id, body="k") for _ in range(2)])
        expected += [note] * 3

    def notes(events):
        return [event.snapshot.note for event in events if event.card_id]

    board, events = await world.board(), [event for event in await world.events() if event.card_id]
    assert max(size for (size,) in await store.database.pool.fetch(SIZES, board.id)) < 400
    assert notes(events) == expected
    assert notes(await world.events(kinds=[EventKind.COMMENTED])) == [note for note in expected[1::3] for _ in range(2)]
    assert notes((await card_history(store, world.admin, card)).nodes) == expected
    assert [(await cards_at(store, board, event.cursor)).nodes[0].note for event in events] == expected
    async with aclosing(store.feed.follow(board, 0)) as runs:
        followed = []
        while len(followed) < board.last_event:
            followed += await anext(runs)
        assert notes(followed) == expected

    records = await exported(world)
    assert [event["snapshot"].get("note") for event in of_kind(records, "event") if event["card_id"]] == expected
    async with empty_organization(world, database_url, redis_url) as other:
        await imported(other, records)
        await signed_in_again(other)
        assert notes(await other.events()) == expected
        assert max(size for (size,) in await other.store.database.pool.fetch(SIZES, board.id)) < 400
