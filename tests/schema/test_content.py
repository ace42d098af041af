"""No field or route gives content to a key that lacks content:read, and erasure leaves none in the database."""

import asyncio
import json
import re
import subprocess
from contextlib import aclosing
from itertools import product

import pytest
from graphql import get_named_type, is_abstract_type, is_leaf_type, is_object_type, is_required_argument

from tests.support import new_org
from tests.support.agents import Run, hire_team, mutate, run_of, start
from wakeboard.client import AsyncClient, accepted
from wakeboard.client.output import Append, NewEntry, OutputKind
from wakeboard.models.records.caller import Scope
from wakeboard.schema.root import schema

TYPES = schema._schema
SECRETS = {
    f"secret{part}"
    for part in [
        "message",
        "task",
        "note",
        "tag",
        "boardnote",
        "question",
        "answer",
        "open",
        "result",
        "patch",
        "check",
    ]
}
DEPTH = 2
WALKED = set()
OUTPUT = NewEntry(OutputKind.SAID, "secretoutput")
SECRETS.add(OUTPUT.text)


def secrets_in(text):
    return set(re.findall(r"secret[a-z]+", text)) & SECRETS


@pytest.fixture
async def org(start_server):
    # Nothing renews the sessions, and the open question would end with them on a slow machine.
    return await new_org(start_server(lease_seconds=86_400))


@pytest.fixture
async def ids(org):
    """A subject's tree that has written every kind of content, with a question still open."""
    await hire_team(org)
    async with AsyncClient(org.url, org.token) as admin:
        card = accepted(await admin.board.create("A card")).card
        root = accepted(await admin.sessions.create("lead", "secretmessage", subject="kim@example.com"))
        lead = await start(org, root.id)
        async with AsyncClient(org.url, lead.org.token) as own:
            accepted(await own.board.claim(card.id))
            commit = "a" * 40
            accepted(await admin.changes.open(card.id, lead.id, "a-branch"))
            accepted(
                await admin.changes.report(card.id, lead.id, base=commit, head=commit, files=[], patch="secretpatch")
            )
            accepted(await admin.changes.report_check(card.id, lead.id, commit, passed=True, output="secretcheck"))
            accepted(await own.notes.write("secretnote", tags=["secrettag"]))
            accepted(await own.notes.write("secretboardnote", scope="BOARD"))
            done, busy = [await start(org, accepted(await own.sessions.create("ann", "secrettask")).id) for _ in "12"]
            async with aclosing(admin.questions.asked()) as heard:
                answered = asyncio.create_task(own.questions.ask(done.id, "secretquestion"))
                question = await anext(heard)
                accepted(await admin.questions.answer(question.id, "secretanswer"))
                accepted(await answered)
                accepted(await admin.output.append(Append(done.id, 0, [OUTPUT])))
                accepted(await admin.sessions.end(done.id, "failed", result="secretresult"))
                waiting = asyncio.create_task(own.questions.ask(busy.id, "secretopen"))
                await anext(heard)
            yield {"sessions": [lead.id, done.id], "card": card.id, "board": card.board_id, "question": question.id}
            await admin.sessions.cancel(busy.id)
            await waiting


def arguments(field, values):
    return ", ".join(f"{name}: {values[name]}" for name, each in field.args.items() if is_required_argument(each))


def selections(kind, depth, values):
    """Selections that between them reach every field within so many objects of this one."""
    if is_abstract_type(kind):
        for member in TYPES.get_possible_types(kind):
            yield from (f"... on {member.name} {{ {each} }}" for each in selections(member, depth, values))
        return
    leaves = ["__typename"]
    WALKED.add(kind.name)
    for name, field in kind.fields.items():
        given = ", ".join(filter(None, [arguments(field, values), "first: 9" * ("first" in field.args)]))
        call, inner = f"{name}({given})" if given else name, get_named_type(field.type)
        if is_leaf_type(inner):
            leaves.append(call)
        elif name == "nodes" or (depth and name != "edges"):  # An edge holds the same node.
            yield from (f"{call} {{ {each} }}" for each in selections(inner, depth - (name != "nodes"), values))
    yield " ".join(leaves)


def every_query(ids):
    values = {"name": '"lead"', "cardIds": json.dumps([ids["card"]]), "keys": '["issue-1"]'}
    for name, field in TYPES.query_type.fields.items():
        if name == "notes":
            places = [f'sessionId: "{ids["sessions"][0]}"', f'board: "{ids["board"]}"']
            asks = ["", "view: SUMMARY", "view: STUB", 'view: SECTION, kinds: ["note"]', 'tags: ["secrettag"]']
            variants = [f"input: {{{place}, {ask}}}" for place in places for ask in asks]
        elif name == "allNotes":
            variants = [f'sessionId: "{ids["sessions"][0]}"', f'board: "{ids["board"]}"']
        elif name == "sessions":
            variants = ["first: 9"]
        elif "id" in field.args:
            variants = [f'id: "{each}"' for each in (*ids["sessions"], ids["card"], ids["board"], ids["question"])]
        else:
            variants = [arguments(field, values)]
        inner = get_named_type(field.type)
        calls = [f"{name}({each})" if each else name for each in variants]
        for selection in [None] if is_leaf_type(inner) else selections(inner, DEPTH, ids["values"]):
            if selection and selection.count("tree {") > 1:
                continue  # Too many rows, and a tree's tree holds the same sessions.
            body = f"{{ {selection} }}" if selection else ""
            if "id" in field.args:
                yield "{" + " ".join(f"a{n}: {call} {body}" for n, call in enumerate(calls)) + "}"
            else:
                yield from (f"{{ {call} {body} }}" for call in calls)


async def every_rest_read(http, ids):
    """Each GET route of the OpenAPI document, with every id that it takes."""
    agent = (await http.get(f"/v1/boards/{ids['board']}")).json()["agent_id"]
    known = [*ids["sessions"], ids["card"], ids["board"], agent]
    for path, methods in (await http.get("/v1/openapi.json")).json()["paths"].items():
        if "get" in methods:
            template = re.sub(r"{\w+}", "{}", path)
            responses = [await http.get(template.format(*each)) for each in product(known, repeat=path.count("{"))]
            assert any(response.is_success for response in responses), path
            for response in responses:
                yield response.text


async def everything_read(org, ids):
    answers = []
    async with org.http() as http:
        for document in every_query(ids):
            answers.append((await http.post("/graphql", json={"query": document})).text)
            assert not re.search("GRAPHQL_|LIMIT_EXCEEDED|INTERNAL", answers[-1]), (document, answers[-1])
        answers += [answer async for answer in every_rest_read(http, ids)]
    mcp = Run("", org)
    answers += [json.dumps(await mcp.result(tool)) for tool in [*await mcp.tools(), "notes_read"]]
    async with AsyncClient(org.url, org.token) as client:
        for stream in (client.notes.follow(ids["sessions"][0]), client.questions.asked()):
            async with aclosing(stream):
                answers.append(repr(await anext(stream)))
    return "\n".join(answers)


async def test_a_key_without_content_read_finds_none(org, ids):
    ids["values"] = {"cursor": json.dumps((await org.gql("{ board { cursor } }"))["board"]["cursor"]), "number": 1}
    lacking = [scope for scope in Scope if scope not in (Scope.ADMIN, Scope.CONTENT_READ)]
    for scopes, expected in [(lacking, set()), ([*lacking, Scope.CONTENT_READ], SECRETS)]:
        key = await mutate(org, "createKey", "... on KeyCreated { token }", name="reader", scopes=scopes)
        assert secrets_in(await everything_read(org.using(key["token"]), ids)) == expected


def test_the_walk_misses_no_type():
    list(
        every_query({"sessions": [""], "card": "", "board": "", "question": "", "values": {"cursor": "", "number": 1}})
    )
    walked = [TYPES.query_type, *map(TYPES.get_type, WALKED)]
    reached = {get_named_type(field.type) for kind in walked for name, field in kind.fields.items() if name != "edges"}
    assert {kind.name for kind in reached if is_object_type(kind)} == WALKED


async def test_another_organization_reaches_nothing(org, ids, start_server):
    stranger = await new_org(start_server())
    await hire_team(stranger)
    for caller in (stranger, (await run_of(stranger, "lead")).org):
        for place in ({"sessionId": ids["sessions"][0]}, {"board": ids["board"]}):
            answer = await caller.post("query($i: NotesInput!) { notes(input: $i) { total } }", i=place)
            assert answer.json()["errors"][0]["extensions"]["code"] == "BAD_USER_INPUT"
    async with AsyncClient(stranger.url, stranger.token) as client:
        assert (await client.questions.answer(ids["question"], "secretanswer")).code == "invalid_input"
        assert accepted(await client.privacy.erase("kim@example.com")).sessions == 0
        assert [entry async for entry in client.privacy.audit_log()] == []


async def test_after_erasure_a_dump_holds_none_of_the_subjects_text(org, ids, services, database_url):
    def dump():
        return subprocess.check_output([services.postgres.programs / "pg_dump", database_url], text=True)

    assert secrets_in(dump()) == SECRETS
    async with AsyncClient(org.url, org.token) as admin:
        erased = accepted(await admin.privacy.erase("kim@example.com"))
        assert (erased.sessions, erased.notes, erased.questions) == (3, 2, 2)
        entries = [entry async for entry in admin.privacy.audit_log(actions=["TREE_ERASED"])]
        assert [entry.target_id for entry in entries] == ids["sessions"][:1]
    after = dump()
    assert "A card" in after
    assert not secrets_in(after)
    assert "kim@example.com" not in after
