import asyncio
from datetime import timedelta

import pytest

from tests.support import new_org
from tests.support.calls import hire, must, new_card, run_by_hand, take
from wakeboard.clock.receipts import forget_old_receipts
from wakeboard.models.errors import IdempotencyConflict
from wakeboard.models.receipts.receipt import with_key
from wakeboard.models.sessions.commands import create_session, start_session

KEY = {"Idempotency-Key": "k"}
CREATE = 'createCard(input: {title: "T"}) { ... on CardCreated { created card { id } } }'


async def boards_of(http):
    return [f"/v1/boards/{agent['id']}/cards" for agent in (await http.get("/v1/agents")).json()["data"]]


async def test_a_repeat_gets_the_first_outcome_and_a_failure_frees_the_key(org):
    async with (await hire(org)).http() as http:
        (cards,) = await boards_of(http)
        assert (await http.post(cards, json={"title": "T", "assignee": "nobody"}, headers=KEY)).status_code == 400
        first = await http.post(cards, json={"title": "T"}, headers=KEY)
        await http.patch(f"{cards}/{first.json()['id']}", json={"title": "Changed"})
        again = await http.post(cards, content=b'{ "title" : "T" }', headers=KEY)
        assert (again.status_code, again.json()) == (201, first.json())
        assert (first.headers.get("idempotency-replayed"), again.headers["idempotency-replayed"]) == (None, "true")
        other = await http.post(cards, json={"title": "Other"}, headers=KEY)
        assert (other.status_code, other.json()["error"]["code"]) == (409, "idempotency_conflict")
        colleague = org.using((await must(org, "createKey", name="other", scopes=["admin"]))["token"])
        theirs = await http.post(cards, json={"title": "T"}, headers=KEY | colleague.headers)
        assert theirs.json()["id"] != first.json()["id"]


async def test_one_key_at_once_on_two_servers_and_two_boards_makes_one_card(start_server):
    servers = [start_server(wait=False), start_server()]
    servers[0].wait_until_ready()
    org = await hire(await new_org(servers[0]), "ann")
    async with org.http() as one, org.on(servers[1]).http() as two:
        boards = await boards_of(one)
        for attempt in range(10):
            key = {"Idempotency-Key": str(attempt)}
            posts = [
                http.post(cards, json={"title": "T"}, headers=key)
                for http, cards in zip([one, two] * 2, boards + boards[::-1], strict=True)
            ]
            responses = await asyncio.gather(*posts)
            assert sorted(response.status_code for response in responses) == [201, 201, 409, 409]
            assert len({response.json()["id"] for response in responses if response.is_success}) == 1


async def test_it_covers_one_graphql_mutation(org):
    _, session = await run_by_hand(await hire(org), "lead")
    note = 'mutation { writeNote(input: {text: "x"}) { ... on NoteWritten { created note { number text } } } }'
    for caller, document in [(org, f"mutation {{ {CREATE} }}"), (session, note)]:
        async with caller.http() as http:
            first, again = [await http.post("/graphql", json={"query": document}, headers=KEY) for _ in range(2)]
        assert (again.json(), again.headers["idempotency-replayed"]) == (first.json(), "true")
        assert '"created":true' in again.text
    async with org.http() as http:
        two = await http.post("/graphql", json={"query": f"mutation {{ a: {CREATE} b: {CREATE} }}"}, headers=KEY)
        assert "covers one mutation" in two.text
        issue = {"query": 'mutation { createKey(input: {name: "k", scopes: ["admin"]}) { __typename } }'}
        first, again = [await http.post("/graphql", json=issue, headers={"Idempotency-Key": "2"}) for _ in range(2)]
        assert again.json()["errors"][0]["extensions"]["code"] == "IDEMPOTENCY_CONFLICT"


async def test_a_reply_survives_the_loss_of_the_refusal_that_delivers_it(org):
    card_id = await new_card(await hire(org, "ann"), assignee="ann")
    _, run = await take(org, "ann")
    await must(run, "updateCard", cardId=card_id, status="DOING")
    await must(org, "replyToCard", cardId=card_id, body="Use port 8080")
    finish = f'updateCard(input: {{cardId: "{card_id}", status: DONE, note: "Did it"}})'
    request = {"query": f"mutation {{ r: {finish} {{ __typename ... on UnreadReply {{ message replyIds }} }} }}"}
    async with run.http() as http:

        async def send(key):
            return (await http.post("/graphql", json=request, headers=key)).json()["data"]["r"]

        lost = await send(KEY)
        assert "Use port 8080" in lost["message"]
        assert await send(KEY) == lost
        await must(org, "redact", text="port 8080")
        assert (await send(KEY))["message"] == lost["message"].replace("port 8080", "*" * 9)
        assert await send({"Idempotency-Key": "after reading"}) == {"__typename": "CardChanged"}


async def test_no_token_or_content_is_kept_and_keys_last_a_day(world):
    def keyed(key, request=b""):
        return with_key(world.admin, key, request)

    session = await create_session(world.store, keyed("create"), agent="ann", message="A secret")
    starts = [await start_session(world.store, keyed("start"), session_id=session.id, attempt="1") for _ in range(2)]
    stored = await world.store.database.pool.fetchval("SELECT string_agg(receipts::text, '') FROM receipts")
    assert [secret for secret in ("A secret", starts[0].token, starts[1].token) if secret in stored] == []

    world.now += timedelta(hours=24)
    await forget_old_receipts(world.store)
    with pytest.raises(IdempotencyConflict):
        await world.create(by=keyed("create", b"another"))
    world.now += timedelta(seconds=1)
    await forget_old_receipts(world.store)
    await world.create(by=keyed("create", b"another"))
