import asyncio
from contextlib import suppress
from types import SimpleNamespace

import pytest

from tests.server import support
from tests.support import new_org
from wakeboard.server import protocol
from wakeboard.server.listening import listen, url_of
from wakeboard.server.process import serving
from wakeboard.settings import Settings

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: here\r\n"


@pytest.fixture
async def impatient(database_url, redis_url, monkeypatch):
    """A server in this process, which waits a second for a request's head."""
    monkeypatch.setattr(protocol, "HEAD_SECONDS", 1)
    settings = Settings(database_url=database_url, redis_url=redis_url)
    with listen("127.0.0.1", [0]) as listener:
        async with serving(settings, listener):
            yield SimpleNamespace(**vars(settings), url=url_of(listener), address=listener.getsockname())


async def answer_to(address, data):
    """All that the server sends before it closes the connection."""
    reader, writer = await asyncio.open_connection(*address)
    writer.write(data)
    answer = b""
    with suppress(ConnectionError):
        while chunk := await reader.read(4096):
            answer += chunk
    writer.close()
    return answer


async def test_silent_sockets_are_closed_and_quiet_subscribers_are_not(impatient):
    org = await support.hire(await new_org(impatient))
    start = await support.cursor(org)
    async with support.socket_following(org, start) as socket, support.stream_following(org, start) as stream:
        async with asyncio.timeout(60):
            answers = await asyncio.gather(*(answer_to(impatient.address, data) for data in (b"", b"\r\n", HEALTH)))
        assert answers == [b""] * 3
        await support.add_card(org, "still here")
        assert (await support.next_on_socket(socket))["card"]["title"] == "still here"
        assert (await support.next_in_stream(stream))["card"]["title"] == "still here"


async def test_endless_headers_are_cut_off_and_large_bodies_are_not(server, org):
    request = HEALTH + b"X-Padding: " + b"x" * 2_000_000 + b"\r\nConnection: close\r\n\r\n"
    assert b"200 OK" not in await answer_to(("127.0.0.1", server.port), request)
    async with org.http() as http:
        for _ in range(2):
            body = b'{"query": "{ __typename }"' + b" " * 900_000 + b"}"
            response = await http.post("/graphql", content=body, headers={"content-type": "application/json"})
            assert response.json() == {"data": {"__typename": "Query"}}
