"""The official clients call every tool, each through one server while the rest of the team uses another."""

import asyncio
import json
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.support.agents import Run, children_of, finish, mutate, start
from tests.support.node import node, node_project
from tests.support.waiting import eventually
from wakeboard.models.records.caller import Tool


@pytest.fixture(scope="module")
def relay(tmp_path_factory):
    return node_project(Path(__file__).parent / "clients", tmp_path_factory.mktemp("clients")) / "relay.js"


@asynccontextmanager
async def python_client(run, mode):
    """Yields a function that sends a call, or with None lists the tools, and returns the result as JSON."""
    async with run.client(mode=mode) as client:
        assert (client.protocol_version >= "2026-07-28") == (mode == "auto")

        async def send(call):
            result = await (client.call_tool(**call) if call else client.list_tools())
            return result.model_dump(mode="json", by_alias=True)

        yield send


@asynccontextmanager
async def typescript_client(run, relay, major):
    env = {"MCP_URL": f"{run.org.url}/mcp", "TOKEN": run.org.token}
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(node(), relay, major, env=env, stdin=pipe, stdout=pipe)

    async def send(call):
        process.stdin.write(json.dumps(call).encode() + b"\n")
        return json.loads(await process.stdout.readline())

    try:
        yield send
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


@pytest.mark.parametrize("client", ["python auto", "python legacy", "typescript 1", "typescript 2"])
async def test_every_tool_is_listed_and_works_across_two_servers(request, org, lead, second_server, client):
    language, variant = client.split()
    far = Run(lead.id, lead.org.on(second_server))
    if language == "python":
        connecting = python_client(far, variant)
    else:
        connecting = typescript_client(far, request.getfixturevalue("relay"), variant)
    called = set()
    async with connecting as send:

        async def text_of(name, /, **arguments):
            called.add(name)
            result = await send({"name": name, "arguments": arguments})
            assert not result["isError"], result
            return result["content"][0]["text"]

        async def call(name, /, **arguments):
            return json.loads(await text_of(name, **arguments))

        mine = (await call("board_write", op="create", title="Grüße 🙂", assignee="lead"))["card"]["id"]
        other = (await lead.call("board_write", op="create", title="Other"))["card"]["id"]
        assert [card["title"] for card in (await call("board_read"))["cards"]] == ["Grüße 🙂", "Other"]
        assert (await call("board_wait", card_id=mine, blocked_by=[other]))["card"]["blocked_by"] == [other]
        assert (await call("board_write", op="update", card_id=mine, status="doing"))["refusal"] == "blocked"
        await call("board_cancel", card_id=other, reason="Not needed")
        assert (await lead.call("board_read", card_id=other))["card"]["outcome"] == "cancelled"
        assert [agent["name"] for agent in (await call("list_agents"))["agents"]] == ["ann", "bob", "lead"]

        delegating = asyncio.create_task(call("delegate", to="ann", task="Count them"))
        await finish(org, (await children_of(org, lead))["Count them"], "42")
        assert (await delegating)["result"] == "42"

        await call("notes_write", text="There are 42.")
        assert "There are 42." in await text_of("notes_read")

        await mutate(lead.org, "createSession", agent="ann", message="Stay")
        ann = await start(org, (await children_of(org, lead))["Stay"])
        asking = asyncio.create_task(call("ask_colleague", to="ann", question="Sure?"))

        async def questions():
            document = "query($id: ID!) { session(id: $id) { questions { nodes { id } } } }"
            return (await org.gql(document, id=ann.id))["session"]["questions"]["nodes"]

        await mutate(org, "answerQuestion", questionId=(await eventually(questions))[0]["id"], answer="Yes")
        assert (await asking)["answer"] == "Yes"

        unsure = (await call("board_write", op="create", title="Unsure", assignee="lead"))["card"]["id"]
        asked = await call("ask_person", card_id=unsure, question="Which port?", options=["80", "443"])
        assert asked["card"]["status"] == "blocked"

        await mutate(org, "configureBoard", gates={"ceiling": ["src/**"], "reviewers": []})
        gated = (await call("board_write", op="create", title="Gated"))["card"]["id"]
        planned = await call("board_gate", op="plan", card_id=gated, criteria="It works", assignee="bob")
        assert planned["card"]["assignee"] == "bob"

        assert {tool["name"] for tool in (await send(None))["tools"]} == called == set(Tool)
