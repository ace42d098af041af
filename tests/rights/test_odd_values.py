"""Each call of the matrix again, by a caller who may make it, with an odd value in one place at a time."""

import base64
import json
import random

import pytest
from graphql import get_named_type, get_nullable_type, is_enum_type, is_input_object_type, is_list_type

from tests.rights.calls import DONE, GRAPH, GraphQL, Mcp, selection
from tests.rights.matrix import FIELDS, ROWS
from tests.support.agents import mutate
from wakeboard.mcp.tools import BY_NAME
from wakeboard.models.storage.paging import make_cursor
from wakeboard.rest import openapi
from wakeboard.rest.endpoint import ROUTES

FAULTS = {"internal", "internal_error", "unavailable"}
ALWAYS = ["", "a\0b", "a\ud800b"]
# How many of AWKWARD each text field gets. Raise it for a thorough run.
SAMPLE = 2
# Letters that change length with their case, digits that are not ASCII, invisible marks, and other languages' syntax.
AWKWARD = [
    "İß" * 50,
    "ﷺ" * 100,
    "😀" * 100,
    "²٣",
    "\u202e\u200b",
    "a\nb\r\u2028",
    "\x1c\x85",
    "\uffff",
    "e" + "\u0301" * 99,
]
AWKWARD += ["'; --", "%_\\", "{0} $1 %s", "!(a:*&|", '"a', "../..", "agt_", "crd_" + "z" * 26, "NULL", "{a,b}", "-"]
AWKWARD += [" ", "x" * 20_001, "x" * 50_000]
WHOLE = [0, -1, 2**31 - 1, -(2**31)]
ODD = {
    "Int": WHOLE,
    "BigInt": [*WHOLE, 2**53 - 1, 2**53, -(2**53) + 1],
    "integer": [*WHOLE, 2**31, 2**63, -(2**63) - 1, 10**400],
    "Float": [0, -0.0, -1, 5e-324, 1e308, 10**400, "NaN"],
    "Boolean": [True, False],
    "DateTime": ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "0001-01-01", "9999-12-31", "soon"],
    "JSON": [[], 1, {"a": 10**400}, {"a": 1e308}, {"a\0": 1}, {"a": ["\ud800"]}, {"": {}}, {"a": "x" * 17_000}],
}
ODD["DateTime"] += ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z", "2020-01-01T00:00:00+00:00:00.5"]
ODD |= {"number": ODD["Float"], "boolean": ODD["Boolean"]}


def odd_scalars(name, chance):
    return ODD.get(name) or [*ALWAYS, *chance.sample(AWKWARD, SAMPLE)]


def odd_lists(items, usual):
    return [[], (usual or items)[:1] * 2, (usual or ["a"])[:1] * 2_000, *([item] for item in items)]


def odd_graphql(kind, usual, chance):
    kind = get_nullable_type(kind)
    if is_list_type(kind):
        return [None, *odd_lists(odd_graphql(kind.of_type, None, chance)[1:], usual)]
    if is_input_object_type(kind):
        usual = usual or {}
        spoiled = [
            usual | {name: value}
            for name, field in kind.fields.items()
            for value in odd_graphql(field.type, usual.get(name), chance)
        ]
        return [None, {}, *spoiled]
    return [None, *(kind.values if is_enum_type(kind) else odd_scalars(kind.name, chance))]


def odd_json(schema, usual, chance):
    schema = next(each for each in schema.get("anyOf", [schema]) if each.get("type") != "null")
    if schema.get("type") == "array":
        return [None, "text", *odd_lists(odd_json(schema["items"], None, chance), usual)]
    return [None, {"a": 1}, *odd_scalars(str(schema.get("type")), chance)]


def json_inputs(row):
    if isinstance(row, Mcp):
        # A description such as "plan: …" says that only this op reads the argument.
        properties = BY_NAME[row.name].listing["inputSchema"]["properties"].items()
        op = row.arguments.get("op")
        return {
            name: schema
            for name, schema in properties
            if not op or op in (about := schema.get("description", "")) or ":" not in about
        }
    document = openapi.document(ROUTES)
    method, path = row.name.split()
    operation = document["paths"][path][method.lower()]
    inputs = {
        parameter["name"]: parameter["schema"] for parameter in operation["parameters"] if parameter["in"] != "header"
    }
    if body := operation.get("requestBody"):
        name = body["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
        inputs |= document["components"]["schemas"][name]["properties"]
    return inputs


def spoiled_arguments(row, usual):
    chance = random.Random(str(row))
    if isinstance(row, GraphQL):
        odd = {name: odd_graphql(field.type, usual.get(name), chance) for name, field in row.inputs.items()}
    else:
        odd = {name: odd_json(schema, usual.get(name), chance) for name, schema in json_inputs(row).items()}
    return [(name, value) for name, values in odd.items() for value in values]


EVERYTHING = """{ agents { nodes { budget { tokens } spent { tokens } } } sessions { nodes { usage { tokens } } }
    schedules { nodes { nextFireAt } } board { gates { budgetTokens } events(last: 5) { nodes { changes { after } } }
    cards { nodes { metadata waiting { message } usage { tokens } gate { deadline } } } } }"""


@pytest.mark.parametrize("row", {(row.name, row.arguments.get("op")): row for row in ROWS}.values(), ids=str)
async def test_an_odd_value_is_taken_or_refused_but_never_a_fault(scene, row):
    caller, usual, faults = min(row.who), scene.fill(row.arguments), []
    for name, value in spoiled_arguments(row, usual):
        answer = await row.send(scene, caller, usual | {name: value})
        if answer.outcome in FAULTS:
            faults.append(f"{name}={value!a:.80}: {answer.outcome}")
        if answer.outcome == DONE and await scene.changes():
            # What was stored must be fit to read.
            if (
                "errors"
                in (
                    read := await scene.http.post("/graphql", json={"query": EVERYTHING}, headers=scene.org.headers)
                ).json()
            ):
                faults.append(f"after {name}={value!a:.80}: {read.text:.200}")
            await scene.reset()
    faults += scene.logged_errors()
    assert not faults, "\n".join(faults)


NODES = {"Board": "$board", "Card": "$claimed", "Session": "$member", "Agent": "$ann"}
NESTED = [label.partition("(")[0].split(".") for label in FIELDS]
NESTED = [(owner, name) for owner, name in NESTED if owner in NODES and GRAPH.type_map[owner].fields[name].args]


async def ask(scene, owner, name, arguments, inside=None):
    """One field of the query's root, or of the scene's object of that type."""
    field = GRAPH.type_map[owner].fields[name]
    arguments = (
        scene.fill(
            {"cardsAt": {"cursor": "$cursor"}, "event": {"number": 1}, "allNotes": {"board": "$board"}}.get(name, {})
        )
        | arguments
    )
    declared = " ".join(f"${each}: {field.args[each].type}" for each in arguments)
    asked = f"it: {name}({' '.join(f'{each}: ${each}' for each in arguments)})"
    asked += inside or selection(get_named_type(field.type))
    if owner != "Query":
        asked = f'node(id: "{scene.fill(NODES[owner])}") {{ ... on {owner} {{ {asked} }} }}'
    body = json.dumps({"query": f"query({declared}) {{ {asked} }}", "variables": arguments})
    headers = scene.org.headers | {"content-type": "application/json"}
    answer = (await scene.http.post("/graphql", content=body, headers=headers)).json()
    codes = {error["extensions"]["code"] for error in answer.get("errors", [])}
    return codes or answer["data"].get("node", answer["data"])["it"]


@pytest.mark.parametrize(("owner", "name"), NESTED)
async def test_an_odd_argument_of_a_nested_field_is_never_a_fault(scene, owner, name):
    chance, faults = random.Random(name), []
    for argument, definition in GRAPH.type_map[owner].fields[name].args.items():
        for value in odd_graphql(definition.type, None, chance):
            answer = await ask(scene, owner, name, {argument: value})
            if isinstance(answer, set) and answer != {"BAD_USER_INPUT"}:
                faults.append(f"{argument}={value!a:.80}: {answer}")
    assert not faults, "\n".join(faults)


LISTS = [("Query", name) for name in GRAPH.query_type.fields] + NESTED
LISTS = [(owner, name) for owner, name in LISTS if "after" in GRAPH.type_map[owner].fields[name].args]


def forgeries(cursor):
    """Cursors that are cut or mistyped, and well-formed ones with an odd part."""
    parts = json.loads(base64.urlsafe_b64decode(cursor + "=="))
    others = [parts[:-1], [*parts, 1], [], {}, [parts]]
    for place in range(len(parts)):
        for odd in -1, 4, 2**31, 2**53 - 1, 2**63, 1.5, True, None, "", "\0", "\ud800", "\U0010ffff" * 3_000:
            others.append([*parts[:place], odd, *parts[place + 1 :]])
    yield from (base64.urlsafe_b64encode(json.dumps(each).encode()).decode() for each in others)
    chance = random.Random(len(cursor))
    for place in chance.sample(range(len(cursor)), 5):
        yield from (cursor[:place], cursor[:place] + chance.choice("A_=é ") + cursor[place + 1 :])


@pytest.mark.parametrize(("owner", "name"), LISTS)
async def test_a_forged_cursor_gives_a_page_or_says_that_it_is_no_cursor(scene, owner, name):
    await ask(scene, "Query", "allNotes", {})  # So that the audit log has an entry.
    if name == "children":
        await mutate(scene.org, "createCard", title="A part", parentId=scene.fill(NODES[owner]))
    if name == "export":  # The scene's fits on one page.
        places = [(part, scene.ids["board"], 1, "2020-01-01/a") for part in ("history", "notes", "charges", "agents")]
        cursors, faults = [make_cursor(f"{scene.org.id}:export", *place) for place in places], []
        assert all([isinstance(await ask(scene, owner, name, {"after": each}), dict) for each in cursors])
    else:
        page = await ask(scene, owner, name, {"first": 1}, "{ pageInfo { endCursor } }")
        cursors, faults = [page["pageInfo"]["endCursor"]], []
    for cursor in (forged for real in cursors for forged in forgeries(real)):
        answer = await ask(scene, owner, name, {"after": cursor})
        if isinstance(answer, set) and answer != {"BAD_USER_INPUT"}:
            faults.append(f"{base64.urlsafe_b64decode(cursor + '==')!r:.120}: {answer}")
    assert not faults, "\n".join(faults)
