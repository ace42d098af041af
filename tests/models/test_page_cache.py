"""A page that takes cards from its last reading is the page that the table holds now."""

import asyncio
import gc
import tracemalloc

import pytest

from tests.models.test_random_operations import Driver
from tests.support.world import BLOCKED, DOING, DONE, TODO, every
from wakeboard.models.cards import commands
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.page_cache import PageCache
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.wiring import open_store

FILTERS = [
    ({}, lambda card: True),
    ({"status": [TODO]}, lambda card: card.status is TODO),
    ({"status": [DOING, BLOCKED, DONE]}, lambda card: card.status is not TODO),
    ({"assignee": "ann"}, lambda card: card.assignee == "ann"),
    ({"search": "brief"}, lambda card: card.body == "Brief"),
]


@pytest.fixture
async def other_server(world_database_url, redis_url):
    async with open_store(world_database_url, redis_url) as store:
        yield store


async def listed(world, ref=None, **options):
    return (await list_cards(world.store, await world.board(ref), **options)).nodes


@pytest.mark.parametrize("seed", range(3))
async def test_pages_equal_the_table_after_each_random_write_on_another_server(world, other_server, seed):
    await world.hire("rival", board=True)
    driver = Driver(world, seed)

    def read(filters, size):
        return every(lambda **page: list_cards(other_server, driver.board, **filters, **page), size)

    for _ in range(60):
        await driver.step()
        table = await other_server.read.select(Card, "SELECT * FROM cards WHERE board_id = $1", driver.board.id)
        table.sort(key=lambda card: (list(CardStatus).index(card.status), card.number))
        pages = await asyncio.gather(*[read(filters, size) for filters, _ in FILTERS for size in (4, 500)])
        assert pages == [list(filter(passes, table)) for _, passes in FILTERS for _ in range(2)]
    assert len(table) > 8


async def test_only_the_changed_card_is_loaded_again(world):
    cards = [await world.create() for _ in range(3)]
    before = await listed(world)
    await world.edit(cards[1], title="Changed")
    assert [now is then for now, then in zip(await listed(world), before, strict=True)] == [True, False, True]


async def test_a_change_with_no_event_is_seen(world):
    card = await world.create()
    await listed(world)
    await world.store.database.pool.execute("UPDATE cards SET title = 'By hand' WHERE id = $1", card.id)
    assert [card.title for card in await listed(world)] == ["By hand"]


async def test_boards_whose_cards_have_equal_stamps_keep_their_own(world):
    owners = [await world.hire(name, board=True) for name in ("first", "second")]
    cards = [await world.create(board=owner.id) for owner in owners]
    ids = [card.id for card in cards]
    await world.store.database.pool.execute("UPDATE cards SET number = 1 WHERE id = ANY($1)", ids)
    assert [(await listed(world, owner.id))[0].id for owner in owners] == ids


async def test_a_page_kept_without_its_prose_never_answers_for_one_with_it(world):
    await world.move(await world.create(body="A brief"), DONE, "A note")
    found = [(await listed(world, prose=prose))[0] for prose in (False, True, False)]
    assert [(card.body, card.note) for card in found] == [("", None), ("A brief", "A note"), ("", None)]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"body": "word " * 2_000},
        {"body": "word " * 1_000 + "😀"},
        {"metadata": {"deep": [{"": {"": []}}] * 50}},
        {"labels": [f"label {n}" for n in range(20)]},
    ],
    ids=["bare", "long", "wide", "nested", "labelled"],
)
async def test_kept_pages_fill_their_bytes_and_no_more(world, fields):
    most = 1_000_000
    await asyncio.gather(*[commands.create_card(world.store, world.admin, title="A", **fields) for _ in range(5)])
    board = await world.board()
    world.store.pages = PageCache(most)
    tracemalloc.start()
    try:
        for size in range(5, 150):
            await list_cards(world.store, board, first=size)
        gc.collect()
        full, _ = tracemalloc.get_traced_memory()
        world.store.pages = None
        gc.collect()
        held = full - tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert most / 4 < held <= most
