import random
from itertools import product

import pytest

from tests.support.world import BLOCKED, DOING, DONE, TODO, every
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards import listing
from wakeboard.models.cards.commands import comment_on_card
from wakeboard.models.cards.queries import list_cards
from wakeboard.models.errors import BadInput
from wakeboard.models.gates.commands import plan_card
from wakeboard.models.ids import board_of
from wakeboard.models.records.gate import Stage


async def titles(world, first=500, **filters):
    board = await world.board()
    cards = await every(lambda **page: list_cards(world.store, board, **filters, **page), first)
    assert await (await list_cards(world.store, board, **filters)).count() == len(cards)
    return [card.title for card in cards]


async def test_each_text_is_found_as_soon_as_it_is_written(world):
    card = await world.create("Fix the parser", body="It crashes in src/auth/login.py on <script> tags")
    await world.create("Another")
    for words in ("PARSER", "crashing", "login", "auth/login.py", "script", '"fix the parser"', "zebra or tags"):
        assert await titles(world, search=words) == ["Fix the parser"], words
    for words in ("parser zebra", '"parser fix"', "walrus", "the", "' & !(", card.board_id):
        assert await titles(world, search=words) == [], words

    await comment_on_card(world.store, world.admin, card_id=card.id, body="A walrus did it")
    await world.move(card, DONE, "Used --force")
    await world.edit(card, title="Mend it")
    assert await titles(world, search="walrus") == await titles(world, search="--force") == ["Mend it"]
    assert await titles(world, search="parser") == []


@pytest.mark.parametrize("test_cost", [0, 10**9], ids=["walking", "from the index"])
async def test_words_may_be_in_different_texts_and_a_number_finds_its_card(world, monkeypatch, test_cost):
    monkeypatch.setattr(listing, "_TEST_COST", test_cost)
    card = await world.create("Fix the parser", body="See #9911")
    await world.create("Another parser")
    for body in ("A walrus did it", "With an otter"):
        await comment_on_card(world.store, world.admin, card_id=card.id, body=body)
    number = card.number
    for words in ("the parser walrus", 'otter "walrus did"', "#9911", f"{number}", f"#{number} otter", "otter " * 99):
        assert await titles(world, search=words) == ["Fix the parser"], words
    for words in ("another walrus", '"walrus otter"', f"{number} another", "9" * 40):
        assert await titles(world, search=words) == [], words


async def test_other_boards_do_not_match(world):
    other = await world.hire("other", board=True)
    await world.create("Mine", labels=["it's a \\ label"])
    await world.create("Walrus", board=board_of(other.id), labels=["theirs"])
    assert await titles(world, search="walrus") == await titles(world, label="theirs") == []
    assert await titles(world, label="it's a \\ label") == ["Mine"]


async def test_a_move_leaves_the_index_alone(world):
    card = await world.create(assignee="ann", labels=["bug"])
    version = "SELECT ctid::text FROM card_words WHERE board_id = $1"
    before = await world.store.database.pool.fetchval(version, card.board_id)
    await world.move(card, DOING)
    assert await world.store.database.pool.fetchval(version, card.board_id) == before
    await world.edit(card, labels=["chore"])
    assert (await titles(world, label="bug"), await titles(world, label="chore")) == ([], ["A card"])


async def test_a_reopened_card_is_found_among_the_open(world):
    card = await world.create("Walrus", status=DONE, body="Done")
    await comment_on_card(world.store, world.admin, card_id=card.id, body="Otter")
    assert await titles(world, search="walrus", status=[TODO]) == []
    await world.edit(card, status=TODO)
    for word in ("walrus", "otter"):
        assert await titles(world, search=word, status=[TODO]) == ["Walrus"]


async def test_stages_are_listed_in_column_order(world):
    await world.create("Ungated walrus")
    await configure_board(world.store, world.admin, gates={})
    cards = [await world.create(f"Walrus {n}") for n in range(4)]
    await plan_card(world.store, world.admin, card_id=cards[1].id, criteria="It works", assignee="ann")
    await world.cancel(cards[0])
    for search in (None, "walrus"):
        assert await titles(world, 1, stage=list(Stage), search=search) == [f"Walrus {n}" for n in (1, 2, 3, 0)]
        assert await titles(world, stage=[Stage.PLANNED], assignee="ann", search=search) == ["Walrus 1"]
        assert await titles(world, stage=[Stage.BACKLOG], status=[DONE], search=search) == []
        assert await titles(world, stage=[], search=search) == await titles(world, status=[], search=search) == []


async def test_bad_searches(world):
    for search in ("a" * 1001, "a\0b"):
        with pytest.raises(BadInput):
            await titles(world, search=search)


@pytest.mark.parametrize("test_cost", [0, 10**9], ids=["walking", "from the index"])
async def test_both_ways_give_the_same_pages(world, monkeypatch, test_cost):
    monkeypatch.setattr(listing, "_TEST_COST", test_cost)
    chance = random.Random(1)
    cards = []
    for n in range(60):
        # Only the newest cards say "late", so a walk for it gives up.
        words = [word for word, has in (("common", chance.random() < 0.8), ("late", n > 50)) if has]
        fields = {"status": chance.choice([TODO, TODO, BLOCKED, DONE]), "assignee": chance.choice(["ann", None])}
        words += ["merged"] * (fields["status"] is DONE)
        cards.append(await world.create(str(n), body=" ".join(["a", *words]), labels=chance.sample("xyz", 1), **fields))
    cards.sort(key=lambda card: [TODO, BLOCKED, DONE].index(card.status))
    for search, label, assignee, status in product(
        ["common", "late", "merged", None], ["x", None], ["ANN", None], [[DONE], None]
    ):
        expected = [
            card.title
            for card in cards
            if (search or "") in card.body
            and label in (None, *card.labels)
            and (not assignee or card.assignee)
            and (not status or card.status in status)
        ]
        assert await titles(world, 7, search=search, label=label, assignee=assignee, status=status) == expected
