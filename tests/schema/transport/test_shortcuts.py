"""The plans and caches against plain Strawberry, on the real schema, through two servers."""

import json
from contextlib import AsyncExitStack, aclosing
from random import Random

import pytest
from graphql import get_named_type, is_leaf_type

from benchmarks.contenders.documents import BOARD_CHANGED, PAGES
from tests.schema.execution.generated import Documents, assert_same
from tests.schema.transport.boards import add_card, new_key, open_board, revoke, write
from tests.schema.transport.sockets import connect
from tests.support import new_org
from wakeboard.models.access.authentication import authenticate
from wakeboard.models.page_cache import PageCache
from wakeboard.schema.context import Context
from wakeboard.schema.execution.hints import Cache, Hints
from wakeboard.schema.root import schema

READ = "query($ref: ID) { board(ref: $ref) { id counts { todo } cards { nodes { title } } } }"
ARGUMENTS = {
    "Board.cards": ["", "(first: $size)", "(status: [TODO, BLOCKED])", '(assignee: "ann")', '(after: "made up")'],
    "Board.events": ["(first: 9)", "(last: $size)", "(kinds: [COMMENTED])", "(first: 501)"],
}


@pytest.fixture
async def pair(org, second_server):
    """One organization with a varied board, as seen through each of two servers."""
    await open_board(org)
    await write(org, "createAgent", name="Ann")
    await write(org, "configureBoard", paused=True)  # So that nothing changes between two answers.
    blocker = await add_card(org, "Blocker", assignee="Ann", labels=["a"], metadata={"n": [1, None]})
    await add_card(org, "Blocked", blockedBy=[blocker])
    await add_card(org, "Done", status="DONE", body="é\n")
    await write(org, "commentOnCard", cardId=blocker, body="A remark")
    return org, org.on(second_server), blocker


def marked(level):
    def allow(type_name, field_name):
        definition = schema._schema.get_type(type_name).fields[field_name].extensions["strawberry-definition"]
        return definition.metadata.get(Hints, Hints()).cache >= level

    return allow


def is_repeatable(type_name, field_name):
    """An export holds the moment at which it was made, so no two are equal."""
    return (type_name, field_name) != ("Query", "export")


async def change_something(org, card, random):
    text = f"text {random.random()}"
    match random.randrange(6):
        case 0:
            await write(org, "editCard", cardId=card, title=text)
        case 1:
            await write(org, "commentOnCard", cardId=card, body=text)
        case 2:
            await write(org, "assignCard", cardId=card, assignee=random.choice(["Ann", "Boss", None]))
        case 3:
            await write(org, "configureBoard", maxWakes=random.randint(1, 100))
        case 4:
            await write(org, "editCard", cardId=card, body=text, note=text)
        case 5:
            await add_card(org, text, status=random.choice(["TODO", "DONE"]), body=text)


@pytest.fixture
def store(store):
    """In this process, where the plain answers are made, lists keep nothing and load every column."""
    store.pages = PageCache(0)
    return store


@pytest.mark.parametrize("only_cached", [True, False])
async def test_reads_equal_plain_ones_before_and_after_a_write_on_the_other_server(pair, store, only_cached):
    org, other, card = pair
    random = Random(1)
    documents = Documents(schema, random, ARGUMENTS, marked(Cache.BY_BOARD_VERSION) if only_cached else is_repeatable)
    _, powerless = await new_key(org, ["checks:write"])

    async def compare(caller, document, variables):
        ours = (await caller.post(document, **variables)).json()
        if "data" not in ours:
            assert ours["errors"][0]["extensions"]["code"] == "LIMIT_EXCEEDED"
            return 0
        plain = await schema.execute(document, variables, Context(store, await authenticate(store, caller.token)))
        assert_same(ours, plain, document)
        return 1

    compared = 0
    for _ in range(30):
        document, variables = documents.make("query", "board", "Board") if only_cached else documents.make()
        for caller in (org, org, powerless):
            await compare(caller, document, variables)
        await change_something(other, card, random)
        compared += await compare(org, document, variables)
    assert compared > 25


async def start_session(org, agent, **fields):
    made = await write(org, "createSession", "... on SessionChanged { session { id } }", agent=agent, **fields)
    session_id = made["session"]["id"]
    started = await write(org, "startSession", "... on SessionStarted { token }", sessionId=session_id, attempt="1")
    return session_id, org.using(started["token"])


async def test_our_clients_pages_show_usage_at_once_wherever_its_session_is_seated(pair, store):
    org, other, card = pair
    await write(org, "createAgent", name="Far", board=True)
    await write(org, "updateAgent", name="Ann", roster=["Far"])
    board = (await org.gql("{ board { id } }"))["board"]["id"]
    context = Context(store, await authenticate(store, org.token))

    async def expect_tokens(tokens):
        for page in PAGES.values():
            request = json.loads(page(board))
            ours = await org.gql(request["query"], **request["variables"])
            assert ours == (await schema.execute(request["query"], request["variables"], context)).data
            assert {each["id"]: each["usage"]["tokens"] for each in ours["board"]["cards"]["nodes"]}[card] == tokens

    parent, ann = await start_session(org, "Ann", message="Go")
    await write(other, "heartbeat", sessionId=parent, usage={"tokens": 1})
    await expect_tokens(0)
    await write(ann, "updateCard", cardId=card, status="DOING")
    await expect_tokens(1)
    delegate, _ = await start_session(org, "Far", message="Help", parentId=parent)
    await expect_tokens(1)
    await write(other, "heartbeat", sessionId=delegate, usage={"tokens": 20})
    await expect_tokens(21)
    await write(other, "endSession", sessionId=delegate, stopReason="end_turn", usage={"tokens": 300})
    await expect_tokens(301)


@pytest.mark.parametrize(("listed", "type_name"), [("cards", "Card"), ("events", "Event")])
async def test_no_field_needs_a_column_that_lists_leave_out(pair, store, listed, type_name):
    org, _, card = pair
    await write(org, "editCard", cardId=card, body="A brief", note="A note")
    context = Context(store, await authenticate(store, org.token))
    for name, field in schema._schema.get_type(type_name).fields.items():
        named = get_named_type(field.type)
        if not is_leaf_type(named):
            leaves = [below for below, each in named.fields.items() if is_leaf_type(get_named_type(each.type))]
            name += f" {{ __typename {' '.join(set(leaves) - {'body', 'note'})} }}"
        fragments = f"fragment A on {type_name} {{ ... {{ ...B }} }} fragment B on {type_name} {{ x: {name} }}"
        document = f"{{ board {{ {listed} {{ edges {{ node {{ ...A }} }} }} }} }} {fragments}"
        assert_same((await org.post(document)).json(), await schema.execute(document, None, context), document)


@pytest.mark.parametrize(
    "document",
    [
        '{ board { cursor cards(assignee: "ann") { nodes { title } } } }',
        'query($name: String = "ann") { board { cursor cards(assignee: $name) { nodes { title } } } }',
    ],
)
async def test_a_filter_by_name_follows_the_team_while_the_board_stands_still(pair, store, document):
    org, other, card = pair
    await write(org, "editCard", cardId=card, status="DONE", note="Done")
    before = (await org.gql(document))["board"]
    await write(other, "deleteAgent", name="Ann")
    plain = await schema.execute(document, None, Context(store, await authenticate(store, org.token)))
    assert plain.data["board"]["cursor"] == before["cursor"] and plain.data["board"] != before
    assert await org.gql(document) == plain.data


async def test_a_cached_read_reaches_neither_a_revoked_key_nor_another_organization(pair, server):
    org, other, _ = pair
    key_id, keyed = await new_key(org)
    board = (await keyed.gql(READ))["board"]
    assert len(board["cards"]["nodes"]) == 3

    stranger = await new_org(server)
    await open_board(stranger)
    assert (await stranger.gql(READ))["board"]["cards"]["nodes"] == []
    assert (await stranger.gql(READ, ref=board["id"]))["board"] is None

    await revoke(other, key_id)
    refused = await keyed.post(READ)
    assert [error["extensions"]["code"] for error in refused.json()["errors"]] == ["UNAUTHENTICATED"]
    assert "Blocker" not in refused.text


async def test_shared_events_equal_plain_ones_on_both_servers(pair, store):
    org, other, card = pair
    random = Random(2)
    documents = Documents(schema, random, allow=marked(Cache.BY_BOARD_VERSION))
    context = Context(store, await authenticate(store, org.token))
    cursor = (await org.gql("{ board { cursor } }"))["board"]["cursor"]
    root = f"boardChanged(after: {json.dumps(cursor)})"

    async with AsyncExitStack() as stack:
        sockets = [await stack.enter_async_context(connect(through)) for through in (org, org, other, other)]
        streams = {}
        for id in "abcdefgh":
            document, variables = documents.make("subscription", root, "Event", depth=2)
            if id == "a":
                document, variables = BOARD_CHANGED, {"after": cursor}
            plain = await stack.enter_async_context(aclosing(await schema.subscribe(document, variables, context)))
            streams[id] = document, plain
            for socket in sockets:
                await socket.subscribe(id, document, **variables)

        for n in range(6):
            if n % 2:
                await write(org, "commentOnCard", cardId=card, body=f"Remark {n}")
            else:
                await write(other, "editCard", cardId=card, title=f"Title {n}")
            expected = {id: await anext(plain) for id, (_, plain) in streams.items()}
            for socket in sockets:
                messages = [await socket.receive() for _ in streams]
                assert {message["id"] for message in messages} == streams.keys()
                for message in messages:
                    assert_same(message["payload"], expected[message["id"]], streams[message["id"]][0])


async def test_revoking_a_key_on_one_server_closes_its_socket_on_the_other(pair):
    org, other, card = pair
    key_id, keyed = await new_key(org)
    cursor = (await org.gql("{ board { cursor } }"))["board"]["cursor"]
    async with connect(keyed) as revoked, connect(org) as kept:
        for socket in (revoked, kept):
            await socket.subscribe("1", "subscription($c: String) { boardChanged(after: $c) { kind } }", c=cursor)
        await write(org, "commentOnCard", cardId=card, body="Before")
        assert [(await socket.receive())["type"] for socket in (revoked, kept)] == ["next", "next"]
        await revoke(other, key_id)
        assert (await revoked.receive())["payload"][0]["extensions"]["code"] == "UNAUTHENTICATED"
        assert await revoked.close_code() == 4403
        await write(org, "commentOnCard", cardId=card, body="After")
        assert (await kept.receive())["type"] == "next"


@pytest.mark.parametrize(("loss", "code"), [("its seat", "FORBIDDEN"), ("its life", "UNAUTHENTICATED")])
async def test_a_session_loses_its_subscription_and_its_kept_reads(pair, loss, code):
    org, other, card = pair
    session_id, ann = await start_session(org, "Ann", message="Go")
    board = (await ann.gql(READ))["board"]
    cursor = (await ann.gql("{ board { cursor } }"))["board"]["cursor"]
    async with connect(ann) as socket:
        await socket.subscribe("1", "subscription($c: String) { boardChanged(after: $c) { kind } }", c=cursor)
        await write(org, "commentOnCard", cardId=card, body="Before")
        assert (await socket.receive())["type"] == "next"
        assert "Blocker" in (await ann.post(READ, ref=board["id"])).text
        if loss == "its seat":
            await write(other, "updateAgent", name="Ann", board=True)
        else:
            await write(other, "cancelSession", sessionId=session_id)
        assert "Blocker" not in (await ann.post(READ, ref=board["id"])).text
        while (message := await socket.receive())["type"] == "next":
            pass
        assert message["payload"][0]["extensions"]["code"] == code


async def test_a_lone_surrogate_is_answered_as_invalid_input(org):
    await open_board(org)
    query = "mutation($t: String!) { createCard(input: {title: $t}) { ... on Refusal { code } } }"
    async with org.http() as http:
        body = json.dumps({"query": query, "variables": {"t": "a\ud800"}})
        response = await http.post("/graphql", content=body, headers={"Content-Type": "application/json"})
    assert response.json() == {"data": {"createCard": {"code": "invalid_input"}}}
