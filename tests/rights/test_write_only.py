"""Each write of the matrix, by each caller who may make it but may not read what it writes to."""

import json
import re
from dataclasses import replace

import jsonschema_rs
import pytest

from tests.rights.calls import DONE, GraphQL, Rest
from tests.rights.matrix import CHECKS, READ, ROWS, WRITE, WRITERS
from tests.rights.test_matrix import AGENT_OF, fields_under
from tests.rights.test_round_trip import is_write
from tests.support import run_cli
from tests.support.calls import CARD, call, must
from tests.support.scene import ID
from wakeboard.client import AsyncClient, accepted
from wakeboard.mcp.views import card_view
from wakeboard.models.agents.commands import update_agent
from wakeboard.models.records.caller import Tool

BLIND_KEYS = (WRITE | CHECKS) - READ
WRITES = [row for row in ROWS if is_write(row) and not row.waits and row.who & BLIND_KEYS]
CARDS = ("card", "backlog", "claimed", "submitted")
# Values that the scene holds, and that no write of the matrix sends.
HIDDEN = re.compile(r"secret-\w+|7171|\b(ann|rex|rae|lead|CRITICAL|critical)\b|It works|A patch|0 0 29 2|a-subject")


async def fill_every_field(scene):
    filling = {"body": "secret-body", "note": "secret-note", "labels": ["secret-label"], "priority": 7171}
    for card in CARDS:
        await must(scene.org, "editCard", cardId=scene.ids[card], metadata={"secret-key": 1}, **filling)
    await must(scene.org, "updateAgent", name="bob", description="secret-agent", budget={"tokens": 7171})


def unsent(answer, arguments):
    sent = json.dumps(arguments).lower()
    return {match[0] for match in HIDDEN.finditer(ID.sub("", answer.text)) if match[0].lower() not in sent}


def variations(row, scene):
    """The row, and the same write aimed at the other cards, most of which refuse it."""
    arguments = scene.fill(row.arguments)
    name = next((name for name in ("cardId", "card_id") if name in arguments), None)
    return [arguments, *(arguments | {name: scene.ids[card]} for card in CARDS if name)]


@pytest.mark.parametrize("row", WRITES, ids=str)
async def test_a_write_shows_only_what_was_sent(scene, row):
    callers = [min(row.who & BLIND_KEYS)]
    if row.who & WRITERS and row.tool.startswith("board_"):
        callers.append(min(row.who & WRITERS))
    if isinstance(row, GraphQL):
        row = replace(row, nested=tuple(field for field, who, _ in fields_under(scene, row) if who >= BLIND_KEYS))
    for caller in callers:
        await scene.reset()
        await fill_every_field(scene)
        if caller in AGENT_OF:
            await must(scene.org, "updateAgent", name=AGENT_OF[caller], tools=sorted(set(Tool) - {Tool.BOARD_READ}))
        answers = [(each, await row.send(scene, caller, each)) for each in variations(row, scene)]
        assert answers[0][1].outcome == DONE, answers[0]
        for arguments, answer in answers:
            assert unsent(answer, [arguments, AGENT_OF.get(caller)]) == set(), (caller, answer)


async def test_a_reader_is_shown_what_the_others_are_not(scene):
    await fill_every_field(scene)
    (row,) = [row for row in ROWS if row.name == "editCard"]
    assert {"secret-body", "secret-label", "ann"} <= unsent(await row.by(scene, "admin"), row.arguments)


async def written(org, mutation, **input):
    """The card that the write answers with, blanks included."""
    payload = "CardCreated" if mutation == "createCard" else "CardChanged"
    document = f"""mutation($input: {mutation[0].upper() + mutation[1:]}Input!) {{
        {mutation}(input: $input) {{ ... on {payload} {{ card {{ {CARD} withheld }} }} }} }}"""
    return (await org.gql(document, input=input))[mutation]["card"]


async def test_what_was_sent_comes_back_with_the_id_and_version(scene):
    writer, card_id = scene.org.using(scene.tokens["write"]), scene.ids["card"]
    version = (await must(scene.org, "editCard", cardId=card_id, note="secret-note"))["card"]["version"]
    card = await written(writer, "editCard", cardId=card_id, title=" New ")
    assert (card["id"], card["version"], card["title"]) == (card_id, version + 1, "New")
    assert (card["note"], card["assignee"], card["waiting"]) == (None, None, None)
    assert (await written(writer, "updateCard", cardId=card_id, status="TODO", note=" "))["note"] is None
    assert "lead" not in (await call(writer, "createAgent", name="new", ceo=True))["message"]


async def test_a_repeated_create_does_not_show_what_the_card_has_become(scene):
    writer = scene.org.using(scene.tokens["write"])
    card_id = (await must(writer, "createCard", title="Mine", key="k"))["card"]["id"]
    await must(scene.org, "editCard", cardId=card_id, title="secret-title", note="secret-note")
    again = await written(writer, "createCard", title="Mine", key="k")
    assert again["id"] == card_id
    assert "secret" not in json.dumps(again)


@pytest.mark.parametrize("row", [row for row in WRITES if isinstance(row, Rest)], ids=str)
async def test_a_stored_reply_shows_no_more_than_the_first(scene, row):
    await fill_every_field(scene)
    headers = scene.org.using(scene.tokens["write"]).headers | {"Idempotency-Key": "once"}
    arguments = scene.fill(row.arguments)
    first, again = [await row._send(scene.http, headers, arguments) for _ in range(2)]
    assert (again.outcome, again.text, unsent(again, arguments)) == (DONE, first.text, set())


@pytest.mark.parametrize("row", [row for row in WRITES if isinstance(row, Rest)], ids=str)
async def test_the_openapi_document_is_true_of_a_partial_answer(scene, row):
    document = (await scene.http.get("/v1/openapi.json")).json()
    method, path = row.name.split()
    schema = document["paths"][path][method.lower()]["responses"]["200"]["content"]["application/json"]["schema"]
    answer = await row.by(scene, "write")
    jsonschema_rs.validate(json.loads(answer.text), schema | {"components": document["components"]})


async def test_rest_does_not_pass_a_blank_off_as_a_sessions_cost(scene):
    async with scene.org.using(scene.tokens["write"]).http() as http:
        answer = await http.post(f"/v1/sessions/{scene.ids['member']}/cancel")
    assert answer.json().keys() == {"object", "id", "agent_id", "board_id", "status", "cause"}


async def test_no_interface_passes_a_blank_off_as_the_cards_status(scene):
    token, card_id = scene.tokens["write"], scene.ids["claimed"]
    writer = scene.org.using(token)
    edit = """mutation($id: ID!) { editCard(input: {cardId: $id, title: "New"}) {
        ... on CardChanged { card { withheld } } } }"""
    withheld = set((await writer.gql(edit, id=card_id))["editCard"]["card"]["withheld"])
    assert {"status", "assignee", "createdAt", "parked", "gate"} <= withheld
    assert withheld.isdisjoint({"id", "boardId", "title", "version"})
    assert (await scene.org.gql(edit, id=card_id))["editCard"]["card"]["withheld"] == []

    async with writer.http() as http:
        answer = await http.patch(f"/v1/boards/{scene.ids['board']}/cards/{card_id}", json={"title": "Newer"})
    assert answer.json().keys() == {"object", "id", "board_id", "title"}

    def printed(*more):
        return run_cli("card", "edit", card_id, "--title", "Newest", *more, url=writer.url, token=token).stdout

    assert printed() == f"{card_id} is saved. This key may not read where it stands.\n"
    assert json.loads(printed("--json")).keys() & {"title", "status"} == {"title"}


@pytest.mark.parametrize(
    ("selection", "refused"),
    [
        ("card { id title version body note labels }", None),
        ("card { status withheld }", None),
        ("card { ... on Card { is: status } } card { withheld }", None),
        ("card { ... on Card { is: status } priority }", "`priority`, `status`"),
        ("card { createdAt parked }", "`createdAt`, `parked`"),
    ],
)
async def test_graphql_gives_a_blank_that_looks_real_only_to_a_document_that_accepts_it(scene, selection, refused):
    edit = 'mutation { editCard(input: {cardId: "%s", title: "New"}) { ... on CardChanged { %s } } }'
    answer = (await scene.org.using(scene.tokens["write"]).post(edit % (scene.ids["claimed"], selection))).json()
    errors = [(error["extensions"]["code"], error["message"].partition(".")[0]) for error in answer.get("errors", ())]
    expected = ("FORBIDDEN", f"The write was made, but this caller may not read {refused}")
    assert errors == ([expected] if refused else [])


async def test_the_python_client_gives_none_for_what_is_withheld(scene):
    async with AsyncClient(scene.org.url, scene.tokens["write"]) as client:
        card = accepted(await client.board.edit(scene.ids["claimed"], title="New"))
        agent = accepted(await client.team.update("bob", description="New"))
    assert (card.title, card.status, card.created_at, card.parked) == ("New", None, None, None)
    assert (agent.description, agent.ceo, agent.retries) == ("New", None, None)


async def test_a_model_that_may_not_read_is_shown_no_blank(world):
    card = await world.create(assignee="ann")
    await update_agent(world.store, world.admin, name="bob", tools=[Tool.BOARD_WRITE])
    handed = await world.assign(card, "bob", by=await world.run("bob"))
    assert card_view(handed) == {"id": card.id, "board_id": card.board_id, "assignee": "bob"}
