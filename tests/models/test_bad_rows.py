"""Rows that no write of this version makes."""

import asyncio
from contextlib import aclosing

import asyncpg
import pytest

from tests.support.gated import GatedWorld
from tests.support.transfer import exported, of_kind
from tests.support.world import TODO, World
from wakeboard.clock.sweep import sweeps_following
from wakeboard.models.agents.queries import list_agents
from wakeboard.models.boards.queries import list_boards
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.records.board import Counts
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.gate_policy import StageCounts
from wakeboard.models.records.registry import STORED
from wakeboard.models.sessions.announcing import follow_queue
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


async def damage(world, table, column, row_id, key="id"):
    await world.store.database.pool.execute(f"UPDATE {table} SET {column} = '7' WHERE {key} = $1", row_id)


@pytest.mark.parametrize("column", ["runs", "stopping", "question", "replies", "recovery", "change"])
async def test_a_damaged_card_stops_no_sweep_list_or_export_and_loses_nothing(world, column):
    bad, sound = await world.create(assignee="ann"), await world.create(assignee="bob")
    await damage(world, "cards", column, bad.id)
    assert len((await list_cards(world.store, await world.board())).nodes) == 2
    assert len(of_kind(await exported(world), "card")) == 2
    await world.sweep()
    assert (await world.card(sound)).woken_session_id
    assert (await world.edit(bad, title="Mended")).metadata == {f"unreadable_{column}": 7}


async def test_a_damaged_card_does_not_stop_the_queue(world):
    card = await world.create(assignee="ann")
    await world.sweep()
    await damage(world, "cards", "stopping", card.id)
    async with aclosing(follow_queue(world.store, world.admin, None)) as queue:
        assert (await anext(queue)).card_id == card.id


async def test_a_card_with_a_damaged_gate_is_parked_and_must_be_planned_again(database_url, redis_url):
    async with GatedWorld.open(database_url, redis_url) as world:
        await world.set_up()
        bad, behind = [await world.plan(await world.create()) for _ in range(2)]
        spoil = """UPDATE cards SET gate = gate || '{"risk": 7}' WHERE id = $1"""
        await world.store.database.pool.execute(spoil, bad.id)
        await world.sweep()
        await world.sweep()
        parked = await world.card(bad)
        assert (parked.stage, parked.gate.planned, parked.wake_count) == (Stage.BLOCKED, False, 0)
        assert (await world.card(behind)).woken_session_id
        counts = (await world.board()).gating.counts
        assert (counts.planned, counts.blocked, counts.backlog) == (1, 1, 0)
        assert (await world.edit(bad, status=TODO)).stage is Stage.BACKLOG
        assert (await world.plan(bad)).stage is Stage.PLANNED


async def test_damaged_agents_events_and_boards_stop_no_sweep_or_list(world):
    held, sound = await world.create(assignee="ann"), await world.create(assignee="bob")
    board, events = await world.board(), await world.events()
    [ann] = [agent for agent in (await list_agents(world.store, world.admin)).nodes if agent.name == "ann"]
    for column in ("budget", "colleagues"):
        await damage(world, "agents", column, ann.id)
    for column in ("out_of_budget", "cooldowns", "failed_cards", "digest"):
        await damage(world, "boards", column, board.id)
    for column in ("snapshot", "changes", "attempt"):
        await damage(world, "events", column, held.id, key="card_id")
    assert len(await world.events()) == len(events)
    assert ann.id in [agent.id for agent in (await list_agents(world.store, world.admin)).nodes]
    await world.sweep()
    assert [bool((await world.card(card)).woken_session_id) for card in (held, sound)] == [False, True]


@pytest.mark.parametrize("column", ["counts", "gating"])
async def test_a_board_with_damaged_counts_or_gating_is_listed_and_counts_again(database_url, redis_url, column):
    async with GatedWorld.open(database_url, redis_url) as world:
        await world.set_up()
        await asyncio.gather(world.planned("ann"), world.planned("ann"), world.create(), world.create())
        await world.sweep()
        sound = await world.board()
        await damage(world, "boards", column, sound.id)
        assert [bad[:2] for bad in await found_in(database_url)] == [("boards", sound.id)]
        assert sound.id in [board.id for board in (await list_boards(world.store, world.admin)).nodes]
        assert len((await list_cards(world.store, await world.board())).nodes) == 4

        await world.create()
        await world.sweep()
        board = await world.board()
        assert board.counts == Counts(todo=5, unassigned=3)
        assert board.gating.counts == StageCounts(backlog=3, planned=2, woken=1)
        assert board.gates.ceiling == (() if column == "gating" else sound.gates.ceiling)
        assert await found_in(database_url) == []


async def test_a_write_that_wakes_an_agent_on_a_board_with_damaged_counts_is_among_those_counted(world):
    world.store.follow_up_writes.append(sweeps_following)
    first = await world.create()
    await damage(world, "boards", "counts", first.board_id)
    card = await world.create(assignee="ann")
    assert (await world.card(card)).wake_count == 1
    assert (await world.board()).counts == Counts(todo=2, unassigned=1)
