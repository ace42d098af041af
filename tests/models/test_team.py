"""Agents, seats, and what keeps organizations apart."""

import asyncio

import pytest

from tests.support.world import DOING, World
from wakeboard.models import refusals as no
from wakeboard.models.agents.commands import delete_agent, update_agent
from wakeboard.models.agents.queries import find_agent
from wakeboard.models.board_settings.commands import ensure_board
from wakeboard.models.boards.queries import find_board
from wakeboard.models.cards.queries import find_card
from wakeboard.models.ids import board_of


async def seat_of(world, name):
    return (await find_agent(world.store, world.admin, name)).seat_owner_id


async def test_seats_follow_the_first_match(world):
    ceo = await seat_of(world, "lead")
    assert await seat_of(world, "ann") == ceo
    early, late = await world.hire("early", board=True), await world.hire("late", board=True, roster=["ann"])
    assert await seat_of(world, "ann") == late.id
    await update_agent(world.store, world.admin, name="early", roster=["ann", "late"])
    assert (await seat_of(world, "ann"), await seat_of(world, "late")) == (early.id, late.id)
    await delete_agent(world.store, world.admin, name="early")
    assert await seat_of(world, "ann") == late.id
    await update_agent(world.store, world.admin, name="late", board=False)
    assert await seat_of(world, "ann") == ceo
    await update_agent(world.store, world.admin, name="lead", ceo=False)
    assert await seat_of(world, "ann") is None
    with pytest.raises(no.NoBoard):
        await world.create(by=await world.run("ann"))


async def test_of_many_with_one_name_or_many_ceos_one_wins(world):
    await update_agent(world.store, world.admin, name="lead", ceo=False)
    same = await asyncio.gather(*[world.hire(name) for name in ("Zoë", " ZOË", "zoe\u0308")], return_exceptions=True)
    assert sum(isinstance(result, no.NameTaken) for result in same) == 2
    ceos = await asyncio.gather(*[world.hire(name, ceo=True) for name in "xyz"], return_exceptions=True)
    assert sum(isinstance(result, no.InvalidInput) for result in ceos) == 2


async def test_deleting_an_agent_frees_its_cards_sessions_and_name(world):
    doing, later = await world.create(assignee="ann"), await world.create(assignee="ann")
    run = await world.wake(doing)
    await world.move(doing, DOING, by=run)
    await delete_agent(world.store, world.admin, name="ann")
    assert (await world.session(run.id)).stop_reason == "agent_deleted"
    assert (await world.waiting(doing)).reason == "PARKED"
    assert (await world.waiting(later)).message == "Its assignee, ann, was deleted. Assign it again."
    assert (await find_agent(world.store, world.admin, "lead")).roster == ("bob",)
    await world.hire("ann")
    await world.sweep()
    assert (await world.card(later)).wake_count == 0


async def test_a_board_is_created_at_first_use(world):
    agent = await world.hire("solo", board=True)
    created = [(await ensure_board(world.store, world.admin, agent_id=agent.id))[1] for _ in range(2)]
    assert created == [True, False]
    assert (await world.board(agent.id)).id == board_of(agent.id)


async def test_another_board_or_organization_is_as_if_it_did_not_exist(world, world_database_url, redis_url):
    card = await world.create()
    await world.hire("solo", board=True)
    async with World.open(world_database_url, redis_url) as other:
        for stranger in (other.admin, await world.run("solo")):
            assert await find_card(world.store, stranger, card.id) is None
            assert await find_board(world.store, stranger, card.board_id) is None
            with pytest.raises(no.UnknownCard):
                await world.assign(card, None, stranger)
            with pytest.raises(no.UnknownCard):
                await world.create(by=stranger, blocked_by=[card.id])
            with pytest.raises(no.NoBoard):
                await world.create(by=stranger, board=card.board_id)
