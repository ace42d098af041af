import asyncio
import json
import re

import pytest

from tests.support.waiting import eventually
from wakeboard.models.organizations.commands import create_organization
from wakeboard.schema.execution import Limits
from wakeboard.schema.transport import service
from wakeboard.web.caller_limits import CallerLimits
from wakeboard.web.rates import RateLimited, RateLimiter

JSON = {"Content-Type": "application/json"}
STRICT = {"Accept": "application/graphql-response+json"}
PING = {"query": "{ __typename }"}


def code(response):
    return response.json()["errors"][0]["extensions"]["code"]


async def raw_post(api, body, length):
    reader, writer = await asyncio.open_connection("127.0.0.1", api.url.rpartition(":")[2])
    head = f"POST /graphql HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: {length}\r\n"
    writer.write(f"{head}Authorization: Bearer {api.token}\r\n\r\n{body}".encode())
    return reader, writer


async def test_a_body_that_is_no_request_gets_a_400(api):
    bodies = [b"", b"null", b"[]", b"7", b"{", b'{"query": "\xff"}', b'{"query": null}', b"[" * 100_000]
    bodies += [
        b'{"query": "{ __typename }", "variables": %b}' % variables
        for variables in (
            b'{"a":' * 101 + b"1" + b"}" * 101,
            b'{"a": NaN, "b": "\\ud800"}',
            b'{"b": "\\ud800", "a": 1e999}',
            b'{"b": "\\ud800", "a": "\xff"}',
            b'{"b": "\\ud800", "a": ' + b"[" * 100_000,
            b'{"a": ' + b"9" * 10_000 + b"}",
        )
    ]
    async with api.http() as http:
        for body in bodies:
            response = await http.post("/graphql", content=body, headers=JSON)
            assert (response.status_code, code(response)) == (400, "BAD_REQUEST"), body[:80]
        for query in ("query=%ff", "query={__typename}&variables={", ""):
            assert (await http.get(f"/graphql?{query}")).status_code == 400


async def test_a_lone_surrogate_anywhere_is_no_server_error(api):
    requests = [
        {"query": "query($t: String!) { same(text: $t) }", "variables": {"t": "a\ud800\0"}},
        {"query": "query($i: Outer!) { echo(input: $i) }", "variables": {"i": {"\ud800": 1}}},
        {"query": "\ud800"},
        {**PING, "operationName": "\ud800"},
        {**PING, "\ud800": 1},
    ]
    async with api.http() as http:
        responses = [await http.post("/graphql", content=json.dumps(body), headers=JSON) for body in requests]
    assert responses[0].json() == {"data": {"same": "a\ud800\0"}}
    assert all(response.status_code < 500 for response in responses)


async def test_an_oversized_body_is_refused_before_it_is_sent(api):
    reader, writer = await raw_post(api, "", length=2**20 + 1)
    assert b" 413 " in await reader.readline()
    writer.close()


async def test_a_chunked_body_is_held_to_the_limit_too(api):
    async def chunks(size):
        yield json.dumps(PING).encode().ljust(size)

    async with api.http() as http:
        statuses = [(await http.post("/graphql", content=chunks(2**20 + n), headers=JSON)).status_code for n in (0, 1)]
    assert statuses == [200, 413]


async def test_a_body_that_never_ends_is_given_up(serve):
    reader, writer = await raw_post(await serve(limits=Limits(request_seconds=0.05)), "{", length=100)
    assert b" 408 " in await reader.read()
    writer.close()


@pytest.mark.parametrize("token", [None, "wrong"])
async def test_a_bad_token_is_a_graphql_error(api, token):
    async with api.using(token).http() as http:
        for headers, status in (({}, 200), (STRICT, 401)):
            response = await http.post("/graphql", json=PING, headers=headers)
            assert (response.status_code, code(response)) == (status, "UNAUTHENTICATED")


async def test_a_browser_gets_graphiql_without_a_token(api):
    async with api.using(None).http() as http:
        assert "GraphiQL" in (await http.get("/graphql", headers={"Accept": "text/html,*/*;q=0.8"})).text


async def test_graphiql_runs_only_pinned_files_since_the_dashboard_keeps_its_key_on_this_origin(api):
    async with api.using(None).http() as http:
        response = await http.get("/graphql", headers={"Accept": "text/html"})
    remote = [tag for tag in re.findall(r"<(?:script|link)\b[^>]*>", response.text) if '="http' in tag]
    assert remote
    assert all('integrity="sha384-' in tag and "crossorigin" in tag for tag in remote)
    # An import map or an inline import would name an address outside those tags.
    assert response.text.count("https://") == len(remote)
    assert response.headers["content-security-policy"] == "frame-ancestors 'none'"


async def test_a_get_cannot_write(api, world):
    async with api.http() as http:
        response = await http.get("/graphql", params={"query": 'mutation { write(text: "a") { __typename } }'})
    assert (response.status_code, world.written) == (405, [])


async def test_a_client_that_leaves_does_not_stop_its_write(api, world):
    world.gate = asyncio.Event()
    body = json.dumps({"query": 'mutation { write(text: "a") { __typename } }'})
    _, writer = await raw_post(api, body, len(body))
    await eventually(lambda: world.calls["write"])
    writer.close()
    await api.gql("{ __typename }")
    world.gate.set()
    await eventually(lambda: world.written == ["a"])


async def test_only_listed_origins_may_call_from_a_page(serve):
    api = await serve(allowed_origins=["https://board.example"])
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization,content-type"}
    async with api.http() as http:
        for origin, allowed in (("https://board.example", "https://board.example"), ("https://other.example", None)):
            preflight = await http.options("/graphql", headers={"Origin": origin, **asking})
            response = await http.post("/graphql", json=PING, headers={"Origin": origin})
            assert [r.headers.get("access-control-allow-origin") for r in (preflight, response)] == [allowed] * 2


async def test_a_caller_over_its_rate_is_told_to_wait(serve):
    response = await (await serve(caller_limits=CallerLimits(0))).post("{ __typename }")
    assert (response.status_code, response.headers["retry-after"], code(response)) == (429, "1", "RATE_LIMITED")


async def test_a_caller_with_slow_documents_waits_its_turn_alone(serve, monkeypatch):
    greedy = await serve()
    other = greedy.using((await create_organization(serve.store, "Other")).token)
    await greedy.gql("{ __typename }")
    monkeypatch.setattr(service, "SLOW_SECONDS", 0)
    monkeypatch.setattr(service, "COOLDOWN_FACTOR", 1e9)
    await greedy.gql("{ first: __typename }")
    second = asyncio.create_task(greedy.gql("{ second: __typename }"))
    assert await greedy.gql("{ __typename }")
    assert await other.gql("{ other: __typename }")
    assert not second.done()
    second.cancel()


def test_each_caller_has_its_own_allowance_which_refills():
    rates = RateLimiter(per_second=2)

    def admitted(caller, now):
        try:
            rates.admit(caller, now)
        except RateLimited:
            return False
        return True

    assert [admitted("a", 0) for _ in range(3)] == [True, True, False]
    assert admitted("b", 0)
    assert [admitted("a", 0.5) for _ in range(2)] == [True, False]
    assert [admitted("a", 100) for _ in range(3)] == [True, True, False]
