"""Whatever happens to the board or the connection, the store ends up equal to a fresh read."""

import asyncio
import json
import random
import shutil
from pathlib import Path

import pytest

from tests.support import new_org
from tests.support.calls import hire, must, new_card

PAGE = """query($after: String) { board { cards(first: 500, after: $after) {
  nodes { id title status waiting { reason message until parkReason } } pageInfo { hasNextPage endCursor } } } }"""


@pytest.fixture
def follow(consumer, run_script):
    shutil.copy(Path(__file__).with_name("follow.js"), consumer)
    return lambda org, client="own": run_script("follow.js", client, org.graphql_url, org.token)


async def catches_up(script, org):
    """Returns the numbers of the events that the store has heard."""
    cards, after = {}, None
    while True:
        page = (await org.gql(PAGE, after=after))["board"]["cards"]
        cards |= {card["id"]: card for card in page["nodes"]}
        after = page["pageInfo"]["endCursor"]
        if not page["pageInfo"]["hasNextPage"]:
            break
    line = await script.prints(lambda state: state["complete"] and state["cards"] == cards)
    return json.loads(line)["heard"]


async def many_cards(org, count, **fields):
    """In one request, and so in order."""
    creates = " ".join(
        f"c{n}: createCard(input: $input) {{ ... on CardCreated {{ card {{ id }} }} }}" for n in range(count)
    )
    data = await org.gql(f"mutation($input: CreateCardInput!) {{ {creates} }}", input={"title": "Card", **fields})
    return [result["card"]["id"] for result in data.values()]


async def test_cards_that_move_between_pages_during_the_load_are_not_lost(org, follow):
    await hire(org)
    ids = [card_id for part in await asyncio.gather(*[many_cards(org, 100) for _ in range(7)]) for card_id in part]
    dice = random.Random(1)
    script = await follow(org)
    loaded = asyncio.create_task(script.prints(lambda state: state["complete"]))

    def move():
        status = dice.choice(["TODO", "BLOCKED", "DONE"])
        return must(org, "editCard", cardId=dice.choice(ids), status=status, note="Moved")

    while not loaded.done():
        await asyncio.gather(*[move() for _ in range(5)])
    await loaded
    await new_card(org, "Last")
    await catches_up(script, org)


@pytest.mark.parametrize("client", ["own", "graphql-ws"])
async def test_it_resumes_after_a_kill_and_hears_each_event_once(start_server, server, follow, org, client):
    fragile = start_server(database_url=server.database_url)
    await hire(org)
    await new_card(org, "Before")
    script = await follow(org.on(fragile), client)
    await catches_up(script, org)
    await new_card(org, "Live")
    await catches_up(script, org)

    fragile.kill()
    await many_cards(org, 20)
    await asyncio.to_thread(fragile.start)
    heard = await catches_up(script, org)
    assert heard == list(range(heard[0], heard[0] + 21))


async def test_an_event_that_affects_more_cards_than_it_carries(org, follow):
    await hire(org, "ann")
    await must(org, "configureBoard", paused=True)
    await must(org, "editCard", cardId=await new_card(org, "Held", assignee="ann"), status="DOING")
    await many_cards(org, 80, assignee="ann")
    script = await follow(org)
    await catches_up(script, org)
    await must(org, "configureBoard", paused=False)
    await catches_up(script, org)


async def test_it_starts_over_when_the_server_no_longer_has_its_cursor(start_server, databases, follow):
    server = start_server()
    org = await hire(await new_org(server))
    await new_card(org, "In the backup")
    server.stop()
    backup = databases.create(template=server.database_url.partition("?")[0].rpartition("/")[2])
    server.start()
    await many_cards(org, 3)
    script = await follow(org)
    await catches_up(script, org)

    server.stop()
    server.database_url = databases.postgres.url(backup)
    server.start()
    await catches_up(script, org)
    await new_card(org, "After the restore")
    await catches_up(script, org)


@pytest.mark.parametrize("client", ["own", "graphql-ws"])
async def test_a_revoked_key_is_final(org, follow, client):
    await new_card(await hire(org))
    key = await must(org, "createKey", name="screen", scopes=["agents:read"])
    script = await follow(org.using(key["token"]), client)
    await catches_up(script, org)
    await must(org, "revokeKey", keyId=key["keyId"])
    await script.prints(lambda state: (state["connection"], state.get("error")) == ("failed", "UNAUTHENTICATED"))
