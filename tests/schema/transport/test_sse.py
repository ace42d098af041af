import json
from contextlib import asynccontextmanager

import pytest

from tests.support.waiting import eventually
from wakeboard.schema.execution import Limits
from wakeboard.web.caller_limits import CallerLimits

FOLLOW = "subscription { boardChanged { number } }"


@asynccontextmanager
async def stream(api, document):
    headers = {"Accept": "text/event-stream"}
    async with api.http() as http, http.stream("POST", "/graphql", json={"query": document}, headers=headers) as got:
        assert (got.status_code, got.headers["content-type"]) == (200, "text/event-stream; charset=utf-8")
        yield got.aiter_lines()


async def results(api, document):
    async with stream(api, document) as lines:
        said = [line async for line in lines if line not in ("", ":")]
    assert said[-2:] == ["event: complete", "data:"]
    return [json.loads(line.removeprefix("data: ")) for line in said[1:-2:2]]


async def test_a_subscription_and_a_query_each_end_with_complete(api, world):
    await world.publish(2)
    events = await results(api, "subscription { boardChanged(until: 2) { number } }")
    assert events == [{"data": {"boardChanged": {"number": n}}} for n in (1, 2)]
    assert await results(api, "{ __typename }") == [{"data": {"__typename": "Query"}}]


@pytest.mark.parametrize(
    ("document", "code"),
    [
        ("subscription {", "GRAPHQL_PARSE_FAILED"),
        ('subscription { boardChanged(board: "hidden") { number } }', "FORBIDDEN"),
    ],
)
async def test_errors_arrive_in_the_stream(api, document, code):
    [result] = await results(api, document)
    assert result["errors"][0]["extensions"]["code"] == code


async def test_an_idle_stream_is_kept_alive_and_let_go_when_the_client_leaves(serve, world):
    caller_limits = CallerLimits(1000)
    async with stream(
        await serve(limits=Limits(keep_alive_seconds=0.01), caller_limits=caller_limits), FOLLOW
    ) as lines:
        assert [await anext(lines) for _ in range(6)] == [":", ""] * 3
        await eventually(lambda: world.calls["following"] == 1)
    await eventually(
        lambda: world.calls["following"] == len(caller_limits.subscriptions) == len(caller_limits.streams) == 0
    )


async def test_draining_ends_a_stream_without_saying_that_it_is_complete(serve):
    async with stream(await serve(), FOLLOW) as lines:
        serve.service.draining.set()
        assert {line async for line in lines} <= {":", ""}


async def test_a_subscription_over_plain_http_is_told_what_it_needs(api):
    response = await api.post(FOLLOW)
    assert response.status_code == 406
    assert "text/event-stream" in response.text
