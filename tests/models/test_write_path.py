import asyncio

import asyncpg
import pytest
from msgspec.structs import replace

from tests.support.world import World
from wakeboard.models.boards.commands import start_new_era
from wakeboard.models.errors import BadInput, Unauthenticated
from wakeboard.models.history.queries import event_number
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.caller import SYSTEM


async def test_a_faulty_write_fails_alone(world):
    card = await world.create()

    def breaks_a_constraint(uow):
        uow.put(replace(uow.require(CARD(card.id)), note=None, parked_because="But it is todo"))

    def crashes_halfway(uow):
        uow.put(replace(uow.require(CARD(card.id)), title="Half"))
        raise ZeroDivisionError

    faulty = [world.store.write(SYSTEM, card.board_id, rule) for rule in (breaks_a_constraint, crashes_halfway)]
    results = await asyncio.gather(*faulty, world.create("Fine"), return_exceptions=True)
    assert [type(result).__name__ for result in results] == ["CheckViolationError", "ZeroDivisionError", "Card"]
    assert await world.card(card) == card
    assert [event.number for event in await world.events()] == [1, 2]


async def test_a_board_locked_elsewhere_delays_no_other(world, world_database_url):
    other = await world.hire("solo", board=True)
    rival = await asyncpg.connect(world_database_url)
    await rival.execute(f"BEGIN; SELECT FROM boards WHERE id = '{world.admin.home_board}' FOR UPDATE")
    held_up = [asyncio.ensure_future(world.create()) for _ in range(50)]
    await world.create(board=other.id)
    assert not any(write.done() for write in held_up)
    await rival.close()
    assert len({card.number for card in await asyncio.gather(*held_up)}) == 50


async def test_callers_that_leave_cost_no_connection(world):
    for _ in range(40):
        write = asyncio.ensure_future(world.create())
        await asyncio.sleep(0)
        write.cancel()
    await world.create()
    assert (await world.board()).counts.todo == 41


async def test_a_session_that_ended_after_it_was_authenticated_changes_nothing(world):
    run = await world.run("ann")
    await world.end(run)
    with pytest.raises(Unauthenticated):
        await world.create(by=run)
    assert (await world.board()).counts.todo == 0


async def test_a_cursor_from_a_lost_future_is_an_error_even_once_its_number_is_used_again(database_url, redis_url):
    async with World.open(database_url, redis_url) as world:
        await world.create()
        kept = await world.board()
        lost = replace(kept, last_event=2).cursor
        await start_new_era(world.store)
        await world.create()
        assert await event_number(world.store, kept.id, kept.cursor) == 1
        with pytest.raises(BadInput, match="restored"):
            await event_number(world.store, kept.id, lost)
