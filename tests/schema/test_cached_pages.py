"""Our clients' own pages, from the caches, against Strawberry's executor and the tables."""

import json
from collections import Counter

import pytest

from benchmarks.contenders.documents import PAGES, dashboard_document
from tests.models.test_random_operations import Driver
from wakeboard.models.board_settings.commands import configure_board
from wakeboard.models.cards import touched
from wakeboard.models.sessions.commands import heartbeat
from wakeboard.schema.context import Context
from wakeboard.schema.execution import Engine, Limits, cached_query
from wakeboard.schema.root import schema


@pytest.fixture
def read(world):
    engine = Engine(schema, Limits())

    async def read(query, variables):
        return json.loads(
            await engine.execute(engine.prepare(query, None, variables), Context(world.store, world.admin))
        )

    return read


@pytest.mark.parametrize("seed", range(2))
async def test_pages_equal_plain_ones_after_each_random_step(world, read, seed):
    await world.hire("rival", board=True)
    driver, board = Driver(world, seed), await world.board()
    requests = [json.loads(page(board.id)) for page in PAGES.values()]
    requests.append({"query": dashboard_document("BoardOpening"), "variables": {"first": 3}})
    reasons = set()

    async def compare():
        for request in requests:
            plain = await schema.execute(request["query"], request["variables"], Context(world.store, world.admin))
            assert await read(**request) == {"data": plain.data}
        return (await read(**requests[0]))["data"]["board"]["cards"]["nodes"]

    for step in range(40):
        await driver.step()
        await compare()
        if running := [session for session in driver.sessions if session.status == "RUNNING" and session.card_id]:
            session = driver.random.choice(running)
            usage = {"micro_usd": session.micro_usd + 1 + step}
            await heartbeat(world.store, world.admin, session_id=session.id, usage=usage)
        cards, spent = await compare(), Counter()
        for session in await world.sessions():
            spent[session.card_id] += session.micro_usd
        assert [card["usage"]["microUsd"] for card in cards] == [spent[card["id"]] for card in cards]
        reasons |= {card["waiting"]["reason"] for card in cards if card["waiting"]}
    assert len(reasons) > 3 and any(card["usage"]["microUsd"] for card in cards)


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
async def test_only_the_cards_that_differ_are_encoded_again(world, read, monkeypatch, page):
    """This fails if a client comes to select a field that keeps its page out of the cache."""
    first, second, _ = [await world.create(assignee=name) for name in ("ann", "ann", None)]
    run = await world.wake(first)
    request, encoded, encode = json.loads(page(first.board_id)), [], cached_query.encode
    monkeypatch.setattr(cached_query, "encode", lambda value: encoded.append(encode(value)) or encoded[-1])

    async def cards_encoded():
        encoded.clear()
        await read(**request)
        return [value["id"] for value in map(json.loads, encoded) if "id" in value]

    assert len(await cards_encoded()) == 3
    assert (await cards_encoded(), encoded) == ([], [])
    await world.edit(second, title="Changed")
    assert await cards_encoded() == [second.id]
    await heartbeat(world.store, world.admin, session_id=run.id, usage={"tokens": 5})
    assert await cards_encoded() == [first.id]


async def test_waiting_is_right_for_a_list_of_cards_from_several_boards(world, read):
    await world.hire("cyd")
    await world.hire("rival", board=True, roster=["cyd"])
    boards = (await read("{ boards { nodes { id owner { name } } } }", {}))["data"]["boards"]["nodes"]
    held = []
    for board in boards:
        assignee = {"lead": "ann", "rival": "cyd"}[board["owner"]["name"]]
        held.append(await world.create(board=board["id"], assignee=assignee))
        await world.create(board=board["id"], assignee=assignee)
    await world.sweep()
    answer = await read("{ boards { nodes { cards { nodes { waiting { message } } } } } }", {})
    assert [board["cards"]["nodes"][1]["waiting"]["message"] for board in answer["data"]["boards"]["nodes"]] == [
        f"{card.assignee} is busy with {card.id}." for card in held
    ]


@pytest.mark.parametrize("most_events", [touched.MOST_EVENTS, 1])
async def test_a_card_whose_row_is_unchanged_shows_what_happened_around_it(world, read, monkeypatch, most_events):
    monkeypatch.setattr(touched, "MOST_EVENTS", most_events)
    first, second = [await world.create(assignee="ann") for _ in range(2)]
    await world.wake(first)
    request = json.loads(next(iter(PAGES.values()))(first.board_id))

    async def reason():
        cards = (await read(**request))["data"]["board"]["cards"]["nodes"]
        return next(card["waiting"]["reason"] for card in cards if card["id"] == second.id)

    assert await reason() == "ASSIGNEE_BUSY"
    await configure_board(world.store, world.admin, paused=True)
    await world.create()
    assert await reason() == "PAUSED"
