"""Whatever a write accepts reads back, exports and imports unchanged: each text and JSON input, at each door."""

import json
import random
import re
import struct

import pytest
from graphql import get_named_type, get_nullable_type, is_list_type

from tests.rights.calls import DONE, GraphQL, Mcp
from tests.rights.matrix import ROWS
from tests.rights.test_odd_values import json_inputs
from tests.support.calls import call, hire, must, new_card
from tests.support.scene import ID
from wakeboard.client import AsyncClient, ClientError

PIECES = [*"\"'\\{}[],:%_$ \t\x01\x7f\x85é中😀\u2028\ufeff\uffff\u0301", "\r\n", "\\u0000", "1e23,", "null", "</a>"]
NUMBERS = [0, 2**53 + 1, -(2**63) - 1, 2**64, 10**4300 - 1, 1 - 10**4299, 1.0, 0.1, 1e16, 1e23, -1.7e308, 5e-324]
# What an export leaves out.
UNEXPORTED = """{ keys(first: 500) { nodes { name person agents } } webhooks { nodes { name problem } }
    landingQueues { nodes { name held { message output } } }
    board { cards { nodes { change { patch check { output } } } } }
    sessions(first: 500) { nodes { message result questions { nodes { text answer } } } } }"""
# These pick something out or prove who is calling, so no read shows them.
NEVER_SHOWN = {
    "key",
    "attempt",
    "holder",
    "claimNotifier.name",
    "claimSync.name",
    "createSignInCode.person",
    "eraseSubject.subject",
}
# A path is stored with forward slashes, and a stop reason as one line.
NORMALIZED = {"paths": lambda text: text.replace("\\", "/"), "stopReason": lambda text: " ".join(text.split())}


def some_text(chance):
    """It begins and ends with a letter and has no capital, since names are trimmed and tags are folded."""
    return f"a{''.join(chance.choices(PIECES, k=chance.randint(1, 8)))}z{chance.randrange(10**6)}"


def some_json(chance, depth=3):
    match chance.randrange(6 if depth else 4):
        case 0:
            return chance.choice([None, True, False, some_text(chance)])
        case 1 | 2:
            return chance.choice(NUMBERS)
        case 3:
            return struct.unpack("d", struct.pack("Q", chance.randrange(0x7FF << 52)))[0]  # Any finite float.
        case 4:
            return [some_json(chance, depth - 1) for _ in range(chance.randrange(4))]
    return {some_text(chance): some_json(chance, depth - 1) for _ in range(chance.randrange(4))}


def spelled(value):
    """Unlike `==`, this tells 1 from 1.0 and from true."""
    return json.dumps(value, sort_keys=True)


async def export_of(org):
    page = (await org.gql("{ export { lines cursor } }"))["export"]
    lines = page["lines"]
    while page["cursor"]:
        page = (await org.gql("query($c: String) { export(after: $c) { lines cursor } }", c=page["cursor"]))["export"]
        lines += page["lines"]
    return lines.split("\n")[:-1]


async def import_into(org, lines):
    await must(org, "stageImport", key="round", records=lines, lines=list(range(1, len(lines) + 1)))
    finish = """mutation { finishImport(input: {key: "round"}) {
        ... on Refusal { message } ... on ImportProgress { tally { cards } } } }"""
    while not (state := (await org.gql(finish))["finishImport"]).get("tally"):
        assert "message" not in state, state


def portable(lines):
    """Without what an import changes: ids, and the state of boards. The clock may add events after it."""
    return {ID.sub("id", line) for line in lines if not re.match(r'{"(wakeboard|board)"|.*"exported"', line)}


async def assert_survives_transfer(scene):
    lines = await export_of(scene.org)
    await import_into(scene.other_org, lines)
    assert portable(lines) - portable(await export_of(scene.other_org)) == set()


def text_inputs(row):
    """Each one's name, and whether it is a list."""
    if isinstance(row, GraphQL):
        kinds = {name: get_nullable_type(field.type) for name, field in row.inputs.items()}
        return {name: is_list_type(kind) for name, kind in kinds.items() if get_named_type(kind).name == "String"}
    schemas = json_inputs(row).items()
    return {name: '"array"' in spelled(schema) for name, schema in schemas if '"string"' in spelled(schema)}


def is_write(row):
    if isinstance(row, GraphQL):
        return row.kind == "mutation"
    return not (row.name.endswith("_read") if isinstance(row, Mcp) else row.name.startswith("GET"))


@pytest.mark.parametrize("row", [row for row in ROWS if is_write(row) and text_inputs(row) and not row.waits], ids=str)
async def test_text_that_is_accepted_comes_back_unchanged(scene, row):
    chance, caller, usual = random.Random(str(row)), min(row.who), scene.fill(row.arguments)
    accepted = {}
    for name, is_list in text_inputs(row).items():
        for _ in range(3):
            text = some_text(chance)
            value = [text] if is_list else text
            if (await row.send(scene, caller, usual | {name: value})).outcome != DONE:
                continue
            is_stored = text.rpartition("z")[2] in " ".join(re.findall(r"z\d+", " ".join(await scene.changes())))
            if is_stored and not {name, f"{row.name}.{name}"} & NEVER_SHOWN:
                notes = "query($id: ID) { allNotes(sessionId: $id) { nodes { text tags } } }"
                shown = [json.loads(line) for line in await export_of(scene.org)]
                shown += [await scene.org.gql(UNEXPORTED), await scene.org.gql(notes, id=scene.ids["owner"])]
                assert spelled(NORMALIZED.get(name, str)(text))[1:-1] in spelled(shown), name
                accepted[name] = value
            await scene.reset()
            break
    if accepted:
        assert (await row.send(scene, caller, usual | accepted)).outcome == DONE
        await assert_survives_transfer(scene)


def test_every_json_input_is_one_that_is_tested_below():
    rows = [row for row in ROWS if isinstance(row, GraphQL) and row.kind == "mutation"]
    found = {row.name for row in rows for field in row.inputs.values() if get_named_type(field.type).name == "JSON"}
    assert found == {"createCard", "editCard", "createSession"}
    others = [row for row in ROWS if not isinstance(row, GraphQL)]
    assert [row.name for row in others if "metadata" in json_inputs(row)] == ["POST /v1/sessions"]


async def metadata_of(org, card_id):
    document = "query($id: ID!) { card(id: $id) { metadata history { nodes { changes { field after } } } } }"
    card = (await org.gql(document, id=card_id))["card"]
    changes = [change for event in card["history"]["nodes"] for change in event["changes"]]
    assert spelled([each["after"] for each in changes if each["field"] == "metadata"][-1]) == spelled(card["metadata"])
    return card["metadata"]


async def test_json_that_is_accepted_comes_back_unchanged(scene):
    chance, org = random.Random(1), scene.org
    values = [
        {"a": each} for each in (*NUMBERS, 1, True, 1.0, [1e308] * 2_000, *(some_json(chance) for _ in range(12)))
    ]
    values = [value for value in values if spelled(value).count("9" * 4_000) < 4]  # Within the limit on size.
    for value in values:
        await must(org, "editCard", cardId=scene.ids["card"], metadata=value)
        for card_id in (scene.ids["card"], await new_card(org, metadata=value)):
            assert spelled(await metadata_of(org, card_id)) == spelled(value)
        await must(org, "createSession", agent="bob", message="Go", metadata=value)
        async with org.http() as http:
            made = await http.post("/v1/sessions", json={"agent": "bob", "message": "Go", "metadata": value})
            assert spelled((await http.get(f"/v1/sessions/{made.json()['id']}")).json()["metadata"]) == spelled(value)
        newest = (await org.gql("{ sessions(newestFirst: true, first: 2) { nodes { metadata } } }"))["sessions"]
        assert spelled(newest["nodes"][1]["metadata"]) == spelled(value)
    await assert_survives_transfer(scene)

    new = [{"key": str(key), "title": some_text(chance), "metadata": value} for key, value in enumerate(values)]
    await must(org, "discardImport", key="round")
    await import_into(org, [json.dumps({"new_card": card}) for card in new])
    cards = [json.loads(line).get("card") for line in await export_of(org)]
    stored = {card["title"]: card["metadata"] for card in cards if card}
    assert [spelled(stored[card["title"]]) for card in new] == list(map(spelled, values))


@pytest.mark.parametrize("number", ["-" + "9" * 4_300, "9" * 4_301, "1e999", "NaN", "-Infinity"], ids=lambda n: n[:9])
async def test_a_number_that_would_not_read_back_is_refused_at_every_door(org, number):
    await hire(org)
    variable = 'mutation($m: JSON) { createCard(input: {title: \\"A\\", metadata: $m}) { __typename } }'
    literal = f'mutation {{ createCard(input: {{title: "A", metadata: {{a: {number}}}}}) {{ __typename }} }}'
    bodies = [f'{{"query": "{variable}", "variables": {{"m": {{"a": {number}}}}}}}']
    bodies += [json.dumps({"query": literal})] if number[-1] == "9" else []
    async with org.http() as http:
        for body in bodies:
            answer = await http.post("/graphql", content=body, headers={"content-type": "application/json"})
            assert "CardCreated" not in answer.text
            assert "INTERNAL" not in answer.text
    record = f'{{"new_card": {{"key": "a", "title": "A", "metadata": {{"a": {number}}}}}}}'
    assert (await call(org, "stageImport", key="k", records=[record], lines=[1]))["code"] == "invalid_input"


async def test_the_client_refuses_a_number_that_it_would_send_as_null(org):
    async with AsyncClient(org.url, org.token) as client:
        with pytest.raises(ClientError, match="NaN or infinity"):
            await client.board.create("A card", metadata={"a": [float("inf")]})
