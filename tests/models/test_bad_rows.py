"""Rows that no write of this version makes."""

import asyncpg
import pytest

from tests.support.transfer import exported, of_kind
from tests.support.world import World
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.records.registry import STORED
from wakeboard.models.storage.integrity import bad_rows


async def found_in(database_url):
    connection = await asyncpg.connect(database_url)
    try:
        return [bad async for bad in bad_rows(connection, STORED)]
    finally:
        await connection.close()


@pytest.mark.parametrize("metadata", ['{"a": 1e5000}', f'{{"a": [1{"0" * 400}.5]}}', "[1]", "null"], ids=len)
async def test_bad_metadata_stops_no_sweep_list_or_export_and_can_be_repaired(database_url, redis_url, metadata):
    async with World.open(database_url, redis_url) as world:
        bad, sound = await world.create(assignee="ann"), await world.create(assignee="bob")
        await world.store.database.pool.execute("UPDATE cards SET metadata = $2 WHERE id = $1", bad.id, metadata)
        assert await found_in(database_url) == [("cards", bad.id, None)]
        assert len((await list_cards(world.store, await world.board())).nodes) == 2
        assert len(of_kind(await exported(world), "card")) == 2
        await world.sweep()
        assert all([(await world.card(card)).woken_session_id for card in (bad, sound)])
        assert (await world.edit(bad, metadata={"a": 1})).metadata == {"a": 1}
        assert await found_in(database_url) == []


async def test_damage_to_a_field_of_ours_is_named_with_its_row(database_url, redis_url):
    async with World.open(database_url, redis_url) as world:
        card = await world.create()
        await world.store.database.pool.execute("UPDATE cards SET runs = '7'")
    assert await found_in(database_url) == [("cards", card.id, "Expected `object`, got `int` - at `runs`")]
