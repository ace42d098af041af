"""Cards count up by one, whatever else happens on their board."""

import asyncio

import pytest

from wakeboard.models.cards.commands import comment_on_card
from wakeboard.models.cards.naming import card_named
from wakeboard.models.errors import BadInput
from wakeboard.models.history.queries import cards_at
from wakeboard.models.refusals import Refusal


async def test_numbers_have_no_gaps_and_the_past_has_only_the_cards_of_its_time(world):
    first = await world.create("First", key="once")
    for _ in range(5):
        await comment_on_card(world.store, world.admin, card_id=first.id, body="An event")
    await world.create("First", key="once")
    with pytest.raises(Refusal):
        await world.create("Refused", assignee="nobody at all")
    then = await world.board()
    later = await asyncio.gather(*(world.create("Later") for _ in range(3)))
    assert [first.number, *sorted(card.number for card in later)] == [1, 2, 3, 4]
    past = await cards_at(world.store, await world.board(), then.cursor)
    assert [card.title for card in past.nodes] == ["First"]


async def test_a_card_is_found_by_number_key_or_start_of_id_and_never_by_a_guess(world):
    first, second = await world.create(key="2"), await world.create(key="Docs")

    async def named(name):
        card = await card_named(world.store, world.admin, name, None)
        return card and card.id

    for name, card in {"1": first, "#2": second, "Docs": second, second.id[:20].upper(): second}.items():
        assert await named(name) == card.id, name
    for name in ("3", "", "#", "docs", "crd_%", "9" * 40, "\0", "\ud800", "x" * 5000):
        assert await named(name) is None, name
    with pytest.raises(BadInput, match="more than one card"):
        await named("2")
