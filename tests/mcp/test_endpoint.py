import asyncio
import json
import subprocess
import sys

import pytest

from tests.support import new_org
from tests.support.agents import Run, hire_team, message, run_of

META = "io.modelcontextprotocol/"


def enveloped(revision, tool, arguments):
    """A call's body and headers, as a client of this revision of the protocol sends them."""
    body = message("tools/call", name=tool, arguments=arguments)
    headers = {"Mcp-Protocol-Version": revision} if revision else {}
    if revision == "2026-07-28":
        body["params"]["_meta"] = {f"{META}protocolVersion": revision, f"{META}clientCapabilities": {}}
        headers |= {"Mcp-Method": "tools/call", "Mcp-Name": tool}
    return body, headers


@pytest.mark.parametrize("revision", [None, "2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"])
async def test_each_revision_of_the_protocol_can_call_tools(lead, revision):
    async def call(tool, arguments):
        body, headers = enveloped(revision, tool, arguments)
        response = await lead.post(body, **headers)
        assert response.headers["content-type"] == "application/json"
        return json.loads(response.json()["result"]["content"][0]["text"])

    card = (await call("board_write", {"op": "create", "title": "Grüße 🙂"}))["card"]["id"]
    assert [(each["id"], each["title"]) for each in (await call("board_read", None))["cards"]] == [(card, "Grüße 🙂")]
    assert (await call("board_write", {"op": "create", "title": "\ud800"}))["refusal"] == "invalid_input"


@pytest.mark.parametrize(
    "wrong", [{"Mcp-Name": "board_read"}, {"Mcp-Method": "ping"}, {"Mcp-Protocol-Version": "2099-01-01"}]
)
async def test_headers_that_contradict_the_body_change_nothing(lead, wrong):
    body, headers = enveloped("2026-07-28", "board_write", {"op": "create", "title": "No"})
    assert (await lead.post(body, **headers | wrong)).status_code == 400
    assert (await lead.call("board_read"))["cards"] == []


@pytest.mark.parametrize("token", [None, "made-up"])
async def test_every_request_needs_a_token(org, token):
    for body in (message("tools/list"), message("tools/call", name="board_read")):
        response = await Run("", org.using(token)).post(body)
        assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer")


async def test_a_client_that_accepts_only_json_can_call_a_tool(lead):
    response = await lead.post(message("tools/call", name="list_agents"), Accept="application/json")
    assert response.json()["result"]["isError"] is False


async def test_any_host_name_is_served(lead):
    response = await lead.post(message("tools/list"), Host="board.example.com")
    assert response.json()["result"]["tools"]


async def test_a_page_of_another_site_is_refused_and_changes_nothing(lead):
    write = message("tools/call", name="board_write", arguments={"op": "create", "title": "No"})
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
        {"Origin": "http://rebound.example:8000", "Host": "rebound.example:8000"},
    ):
        response = await lead.post(write, **headers)
        assert (response.status_code, response.json()["error"]["code"]) == (403, -32600), headers
    async with lead.org.using(None).http() as http:
        assert (await http.get("/mcp", headers={"Origin": "https://other.example"})).status_code == 403
    assert (await lead.call("board_read"))["cards"] == []


async def test_the_servers_loopback_origin_and_listed_ones_are_served(start_server):
    org = await new_org(start_server(allowed_origins="https://board.example"))
    for origin, status in ((org.url, 200), ("https://board.example", 200), ("https://other.example", 403)):
        assert (await Run("", org).post(message("tools/list"), Origin=origin)).status_code == status


async def test_malformed_requests_get_protocol_errors(lead):
    assert (await lead.post(message("tools/call", name="nothing"))).json()["error"]["code"] == -32602
    assert (await lead.post(message("tools/call", name="board_read", arguments={"a": "x" * 2**20}))).status_code == 413
    async with lead.org.http() as http:
        assert (await http.get("/mcp")).status_code == 405
        for content in (b"", b"null", b"[]", b"\xff", b"[" * 100_000):
            assert (await http.post("/mcp", content=content, headers=lead.headers)).status_code == 400


async def test_a_caller_past_its_rate_is_turned_away(start_server):
    org = await new_org(start_server(requests_per_second=20))
    await hire_team(org)
    lead = await run_of(org, "lead")
    body = message("tools/call", name="list_agents")
    async with lead.org.http() as http:
        answers = await asyncio.gather(*(http.post("/mcp", json=body, headers=lead.headers) for _ in range(200)))
    assert {answer.status_code for answer in answers} == {200, 429}


def test_a_server_starts_without_importing_the_sdk():
    subprocess.run([sys.executable, "-c", "import sys, wakeboard.app; assert 'mcp' not in sys.modules"], check=True)
