import asyncio
import json
from datetime import timedelta

import pytest

from tests.support.world import BLOCKED, DOING, DONE, TODO, every
from wakeboard.models.archiving import commands as archiving
from wakeboard.models.archiving.rules import MOST_AT_ONCE
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.boards.queries import list_boards
from wakeboard.models.cards.commands import comment_on_card
from wakeboard.models.cards.listing import Listing
from wakeboard.models.cards.queries import list_cards, list_children
from wakeboard.models.history.queries import cards_at
from wakeboard.models.needs_you.queries import read_needs
from wakeboard.models.records.archive import ArchiveFilter
from wakeboard.models.records.gate import Stage
from wakeboard.models.refusals import StillOpen
from wakeboard.models.replies.commands import reply_to_card
from wakeboard.models.schedules.commands import create_schedule, fire_schedule
from wakeboard.models.stats.queries import board_stats

EXCLUDE, INCLUDE, ONLY = ArchiveFilter


async def done(world, title="A card", **fields):
    return await world.create(title, status=DONE, body="Finished", **fields)


async def archive(world, card):
    return await archiving.archive_card(world.store, world.admin, card_id=card.id)


async def archive_board(world):
    return await archiving.archive_board(world.store, world.admin)


async def titles(world, first=500, **filters):
    board = await world.board()
    cards = await every(lambda **page: list_cards(world.store, board, **filters, **page), first)
    assert await (await list_cards(world.store, board, **filters)).count() == len(cards)
    return [card.title for card in cards]


async def needs(world):
    return [need.kind for need in (await read_needs(world.store, world.admin)).items]


async def test_an_archived_card_leaves_lists_and_counts_and_stays_in_search_history_and_figures(world):
    cards = [await done(world, f"plum {n}", assignee="ann", labels=["fruit"]) for n in range(4)]
    await world.create("plum open")
    assert len(await titles(world)) == 5  # Now the page is cached.
    before = (await world.board()).cursor
    archived = await archive(world, cards[1])
    await archive(world, cards[2])
    assert (archived.archived_at, archived.version) == (world.now, cards[1].version + 1)
    assert await archive(world, cards[1]) == archived

    board = await world.board()
    assert (board.counts.done, board.counts.archived) == (2, 2)
    for filters in ({"status": [DONE]}, {"assignee": "ann"}, {"label": "fruit"}):
        assert await titles(world, **filters) == ["plum 0", "plum 3"]
        assert await titles(world, **filters, archived=ONLY) == ["plum 1", "plum 2"]
    everything = ["plum open", "plum 0", "plum 1", "plum 2", "plum 3"]
    assert await titles(world, 2, search="plum") == await titles(world, 2, archived=INCLUDE) == everything
    assert await titles(world, 2, search="plum", newest_done_first=True) == ["plum open", *everything[:0:-1]]
    assert await titles(world, search="plum", archived=EXCLUDE) == ["plum open", "plum 0", "plum 3"]

    event = (await world.events())[-1]
    assert (event.reason, [(c.field, c.before, c.after) for c in event.changes]) == (
        "archived",
        [("archived", False, True)],
    )
    for cursor, expected in ((before, 0), (board.cursor, 2)):
        assert sum(card.archived for card in (await cards_at(world.store, board, cursor)).nodes) == expected
    assert [day.done for day in (await board_stats(world.store, board)).days][-2:] == [0, 4]

    await archiving.unarchive_card(world.store, world.admin, card_id=cards[1].id)
    assert await titles(world, status=[DONE]) == ["plum 0", "plum 1", "plum 3"]
    assert (await world.board()).counts.archived == 1


@pytest.mark.parametrize("status", [TODO, DOING, BLOCKED])
async def test_an_open_card_cannot_be_archived(world, status):
    with pytest.raises(StillOpen):
        await archive(world, await world.create(status=status, assignee="ann"))


async def test_a_gated_card_leaves_its_stage(world):
    await configure_board(world.store, world.admin, gates={"reviewers": ["ann", "bob"]})
    first, _ = [await world.cancel(await world.create(title)) for title in ("first", "second")]
    await archive(world, first)
    assert (await world.board()).gating.counts.done == 1
    assert await titles(world, stage=[Stage.DONE]) == ["second"]
    assert await titles(world, stage=[Stage.DONE], archived=INCLUDE) == ["first", "second"]
    assert await titles(world, stage=[Stage.BACKLOG], archived=ONLY) == []


async def test_whatever_reopens_a_card_brings_it_back_and_a_comment_does_not(world):
    cards = [await archive(world, await done(world, assignee="ann")) for _ in range(4)]
    await world.edit(cards[0], status=TODO)
    await world.assign(cards[1], "bob")
    await reply_to_card(world.store, world.admin, card_id=cards[2].id, body="Once more")
    await comment_on_card(world.store, world.admin, card_id=cards[3].id, body="For the record")
    assert [(await world.card(card)).archived for card in cards] == [False, False, False, True]
    counts = (await world.board()).counts
    assert (counts.todo, counts.done, counts.archived) == (3, 0, 1)


async def test_an_archived_blocker_or_parent_is_still_one(world):
    old = await archive(world, await done(world))
    card = await world.create(blocked_by=[old.id], parent_id=old.id)
    child = await archive(world, await done(world, parent_id=old.id))
    assert (card.status, card.blockers) == (TODO, (old.id,))
    assert [each.id for each in (await list_children(world.store, world.admin, old)).nodes] == [card.id, child.id]
    await world.edit(old, status=TODO)
    assert (await world.card(card)).blocked_by == (old.id,)


async def test_old_cards_are_archived_in_batches_and_that_can_be_undone(world):
    earlier = await archive(world, await done(world, "earlier"))
    await asyncio.gather(*[done(world) for _ in range(MOST_AT_ONCE + 2)])
    world.now += timedelta(days=1)
    await done(world, "new")
    await world.create("open")

    async def until_done(command, **moment):
        count = 0
        while (batch := await command(world.store, world.admin, **moment)).has_more:
            count += batch.count
        return count + batch.count

    twice = await asyncio.gather(*[until_done(archiving.archive_cards, done_before=world.now) for _ in range(2)])
    assert sum(twice) == MOST_AT_ONCE + 2
    assert await titles(world) == ["open", "new"]
    assert await until_done(archiving.unarchive_cards, archived_since=world.now) == MOST_AT_ONCE + 2
    assert await titles(world, archived=ONLY) == [earlier.title]


async def test_a_board_with_work_under_way_cannot_be_archived(world):
    card = await world.create(assignee="ann")
    run = await world.wake(card)
    for status in (DOING, DONE):
        with pytest.raises(StillOpen, match=card.id):
            await archive_board(world)
        await world.move(card, status, "A note", by=run)
    assert (await archive_board(world)).archived


async def test_an_archived_board_is_unlisted_starts_nothing_and_needs_nobody(world):
    schedule = await create_schedule(world.store, world.admin, agent="bob", cron="0 0 29 2 *", prompt="Tidy")
    await world.create(status=BLOCKED)
    due = await world.create(assignee="ann")
    assert await needs(world) == ["PARKED"]
    await archive_board(world)
    await world.sweep(hours=1)
    fired = await fire_schedule(world.store, world.admin, schedule_id=schedule.id)
    assert (fired.skipped_because, await world.sessions(), await needs(world)) == ("The board is archived.", [], [])
    assert "archived" in (await world.waiting(due)).message
    listed = [await list_boards(world.store, world.admin, archived=each) for each in (None, INCLUDE, ONLY)]
    assert [len(page.nodes) for page in listed] == [0, 1, 1]

    await archiving.unarchive_board(world.store, world.admin)
    await world.sweep()
    assert (await world.card(due)).woken_session_id
    assert "PARKED" in await needs(world)


@pytest.mark.parametrize("way", ["created", "assigned", "reopened"])
async def test_new_work_brings_a_board_back_paused_and_a_person_is_told(world, way):
    idle, finished = await world.create(), await done(world, assignee="ann")
    await archive_board(world)
    await world.edit(idle, title="Only reworded")
    assert (await world.board()).archived
    match way:
        case "created":
            await world.create(assignee="ann")
        case "assigned":
            await world.assign(idle, "ann")
        case "reopened":
            await world.edit(finished, status=TODO)
    await world.sweep()
    board = await world.board()
    assert (board.archived, board.paused, await world.sessions(), await needs(world)) == (False, True, [], ["PAUSED"])


@pytest.mark.parametrize("filters", [{}, {"assignee": "ann"}, {"label": "all"}, {"newest_done_first": True}])
async def test_a_list_reads_nothing_of_the_archive(world, monkeypatch, filters):
    await asyncio.gather(*[done(world, assignee="ann", labels=["all"]) for _ in range(200)])
    await archiving.archive_cards(world.store, world.admin, done_before=world.now + timedelta(days=1))
    await done(world, "kept", assignee="ann", labels=["all"])
    rows, fetch = [], Listing._fetch

    def count_rows(plan):
        rows.append(plan["Actual Loops"] * (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)))
        for inner in plan.get("Plans", ()):
            count_rows(inner)

    async def explained(listing, select, params, page):
        async with world.store.database.pool.acquire() as connection, connection.transaction():
            await connection.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_sort = off")
            plan = await connection.fetchval(f"EXPLAIN (ANALYZE, FORMAT JSON) {page}", *params.arguments)
        count_rows((json.loads(plan) if isinstance(plan, str | bytes) else plan)[0]["Plan"])
        return await fetch(listing, select, params, page)

    monkeypatch.setattr(Listing, "_fetch", explained)
    assert await titles(world, **filters) == ["kept"]
    assert 0 < max(rows) < 10
