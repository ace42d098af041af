import asyncio
from contextlib import aclosing

import pytest

from tests.support.gated import refusal
from tests.support.transfer import finished, imported, staged
from tests.support.world import BLOCKED, DOING, DONE, TODO
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.history.queries import follow_board
from wakeboard.models.transfer import importing, staging
from wakeboard.models.transfer.importing import KEPT_FOR, discard_import, forget_old_imports


@pytest.fixture(autouse=True, params=[1, 10**6], ids=["a batch each", "one batch"])
def batches(request, monkeypatch):
    monkeypatch.setattr(staging, "BATCH", request.param)


def new(key, **fields):
    return {"new_card": {"key": key, "title": key.title()} | fields}


async def cards(world):
    return {card.title: card for card in (await list_cards(world.store, await world.board())).nodes}


async def test_links_reach_later_lines_and_the_board(world):
    keyed, plain = await world.create("Keyed", key="keyed"), await world.create("Plain")
    records = [
        new("ship", blocked_by=["build", "design"], parent="epic", assignee="BOB"),
        new("build", assignee="ann", comments=["Soon"]),
        new("design", status="DONE"),
        new("epic", blocked_by=["keyed", plain.id]),
        new("stuck", status="BLOCKED"),
        new("busy", status="DOING"),
    ]
    assert (await imported(world, records)).cards == 6
    found = await cards(world)
    statuses = [found[title].status for title in ("Ship", "Build", "Design", "Epic", "Stuck", "Busy")]
    assert statuses == [BLOCKED, TODO, DONE, BLOCKED, BLOCKED, DOING]
    assert (found["Ship"].blocked_by, found["Ship"].parent_id) == ((found["Build"].id,), found["Epic"].id)
    assert (found["Epic"].blocked_by, found["Stuck"].parked) == ((keyed.id, plain.id), True)
    assert (await world.board()).counts.blocked == 3

    await world.sweep(minutes=5)
    assert [session.agent for session in await world.sessions()] == ["ann"]  # And no digest for the owner.
    await world.move(found["Build"], DONE, "Built")
    assert (await world.card(found["Ship"])).status is TODO


async def test_a_card_imported_as_parked_stays_so_when_its_blocker_is_done(world):
    await imported(
        world, [new("first"), new("later", status="BLOCKED", parked_because="Put off", blocked_by=["first"])]
    )
    found = await cards(world)
    await world.move(found["First"], DONE, "Built")
    later = await world.card(found["Later"])
    assert (later.status, later.parked_because) == (BLOCKED, "Put off")


async def test_nothing_shows_or_wakes_until_it_is_complete(world):
    board, records = await world.board(), [new(f"card {n}", assignee="ann") for n in range(30)]
    assert (await imported(world, records, dry_run=True)).cards == 30
    key = await staged(world, records)
    await world.sweep()
    assert (await world.board(), await world.sessions()) == (board, [])
    events = await follow_board(world.store, world.admin, after=board.cursor)
    async with aclosing(events.after(events.start)) as feed:
        heard = asyncio.create_task(anext(feed))
        tallies = await asyncio.gather(finished(world, key), finished(world, key))
        assert [tally.cards for tally in tallies] == [30, 30]
        numbers = [event.number for event in await heard]
        while len(numbers) < 30:
            numbers += [event.number for event in await anext(feed)]
        assert numbers == list(range(1, 31))


async def test_a_repeat_adds_only_what_is_new(world):
    await imported(world, [new("one", comments=["Hello"])])
    card = await world.edit((await cards(world))["One"], title="Renamed")
    tally = await imported(world, [new("one", comments=["Hello"]), new("two", blocked_by=["one"])])
    assert (tally.cards, tally.already_there, tally.comments) == (1, 1, 0)
    assert await world.card(card) == card
    assert "belongs to" in (await refusal(imported(world, [new("one", title="Another file's first row")]))).message


async def test_a_bad_row_is_named_and_nothing_changes(world):
    good = [new(f"good {n}") for n in range(25)]
    for bad, cause in [
        (new("bad", assignee="nobody"), "No agent is named"),
        (new("bad", blocked_by=["missing"]), 'the key "missing"'),
        (new("bad", blocked_by=["bad"]), "wait on itself"),
        (new("bad", parent="bad"), "its own parent"),
        (new("bad", title=" "), "needs a title"),
        (new("bad", priority=2**31), "not a record"),
        (new("bad", cancelled=True), "status DONE"),
        (new("bad", parked_because="Later"), "Only a blocked card"),
        (new("good 3"), "Line 4 has the same key"),
        (new("good 24"), "Line 25 has the same key"),
        ('{"new_card": {"key": "a", "title": "\\ud800"}}', "not a record"),
        ("{}", "exactly one"),
    ]:
        message = (await refusal(imported(world, [*good, bad]))).message
        assert message.startswith("Line 26: ") and cause in message, message
    assert await world.events() == []


async def test_a_gated_board_takes_cards_only_into_its_backlog(world):
    await configure_board(world.store, world.admin, gates={})
    assert "BACKLOG" in (await refusal(imported(world, [new("done", status="DONE")]))).message
    await imported(world, [new("idea", assignee="ann")])
    assert (await cards(world))["Idea"].stage == "BACKLOG"


async def test_an_interrupted_import_starts_afresh(world):
    key, board = await staged(world, [new("one"), new("two")]), await world.board()
    async with world.store.database.pool.acquire() as holder, holder.transaction():
        await holder.execute("SELECT FROM boards WHERE id = $1 FOR UPDATE", board.id)
        assert (await importing.finish_import(world.store, world.admin, key=key)).tally is None
        (task,) = importing._running.values()
        task.cancel()
        await asyncio.wait([task])
    assert (await finished(world, key)).cards == 2


async def test_unfinished_imports_are_forgotten(world):
    given_up, abandoned = await staged(world, [new("one")]), await staged(world, [new("two")])
    assert await discard_import(world.store, world.admin, key=given_up)
    assert "No records" in (await refusal(finished(world, given_up))).message
    assert "No records" in (await refusal(finished(world, abandoned, await world.key("admin")))).message
    world.now += KEPT_FOR * 100
    while await world.store.database.pool.fetchval("SELECT count(*) FROM imports"):
        await forget_old_imports(world.store)
    assert await world.store.database.pool.fetchval("SELECT count(*) FROM staged_records") == 0
