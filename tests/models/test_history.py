from datetime import UTC, datetime, timedelta
from itertools import product

from tests.support.world import DOING, DONE, TODO, every
from wakeboard.models.cards.commands import comment_on_card
from wakeboard.models.history.queries import cards_at, list_events
from wakeboard.models.records.event import EventKind


async def test_filters_agree_with_the_whole_history(world):
    start, runs = world.now, [await world.run("ann"), await world.run("ann"), await world.run("bob")]
    for n in range(12):
        card = await world.create(f"Card {n}", by=runs[n % 3])
        await comment_on_card(world.store, world.admin, card_id=card.id, body="Seen")
        world.now += timedelta(hours=n % 2)
    history, board = await world.events(), await world.board()

    actors = [None, " ANN ", runs[1].id, world.admin.id, "system", "nobody"]
    kind_lists = [None, [], [EventKind.COMMENTED], [EventKind.CREATED, EventKind.SESSION_CHANGED, EventKind.CREATED]]
    periods = [(None, None), (start + timedelta(hours=2), start + timedelta(hours=4)), (world.now, None), (None, start)]
    for actor, kinds, (since, until) in product(actors, kind_lists, periods):
        filters = {"actor": actor, "kinds": kinds, "since": since, "until": until}
        expected = [
            event
            for event in history
            if (actor is None or actor.strip().lower() in (event.actor_id, event.actor_name))
            and (kinds is None or event.kind in kinds)
            and (since or event.at) <= event.at < (until or datetime.max.replace(tzinfo=UTC))
        ]
        assert await every(lambda f=filters, **page: list_events(world.store, board, **f, **page), 5) == expected
        newest = await list_events(world.store, board, last=3, **filters)
        assert (newest.nodes, newest.has_previous_page) == (expected[-3:], len(expected) > 3)
        if expected:
            earlier = await list_events(world.store, board, last=3, before=newest.start_cursor, **filters)
            assert earlier.nodes == expected[:-3][-3:]


async def test_a_clock_that_runs_behind_does_not_hide_events(world):
    await world.create()
    moment = world.now
    world.now -= timedelta(seconds=5)
    await world.create()
    assert [event.at for event in await world.events(since=moment)] == [moment, moment]
    assert len(await world.events(since=datetime.min, until=datetime.max)) == 2


async def test_the_cards_at_each_moment(world):
    card = await world.create("First", assignee="ann")
    await world.move(card, DOING)
    await world.create("Second")
    await world.move(card, DONE, "Done")
    board = await world.board()
    seen = [
        [past.status for past in await every(lambda e=event, **page: cards_at(world.store, board, e.cursor, **page), 1)]
        for event in await world.events()
    ]
    assert seen == [[TODO], [DOING], [DOING, TODO], [DONE, TODO]]
