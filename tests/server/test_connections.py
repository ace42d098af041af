"""A server with more connections than it has room for."""

import asyncio
import json
import socket
from contextlib import AsyncExitStack, ExitStack, suppress
from types import SimpleNamespace

import psutil
import pytest

from tests.schema.transport.sockets import connect
from tests.server import support
from tests.server.support import FOLLOW, add_card, cursor, first_org, hire, titles
from tests.support import eventually, servers
from tests.support.calls import must
from tests.support.open_files import needs_open_files
from wakeboard.server.connections import MOST_UNREAD, UNREAD_SECONDS, Connections
from wakeboard.server.listening import fit_to_file_limit

UPGRADE = (
    b"GET /graphql HTTP/1.1\r\nhost: here\r\nconnection: upgrade\r\nupgrade: websocket\r\nsec-websocket-version: 13\r\n"
    b"sec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\nsec-websocket-protocol: graphql-transport-ws\r\n\r\n"
)


@pytest.fixture
def dial():
    """Opens a connection, sends what it is given, and reads nothing until the test does."""

    def dial(server, data=b""):
        opened = stack.enter_context(socket.socket())
        opened.settimeout(60)
        opened.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        opened.connect(("127.0.0.1", server.port))
        with suppress(ConnectionError):
            opened.sendall(data)
        return opened

    fit_to_file_limit(11_000)
    with ExitStack() as stack:
        yield dial


def post(org, query, *, accept="text/event-stream", headers="", **variables):
    body = json.dumps({"query": query, "variables": variables})
    head = f"POST /graphql HTTP/1.1\r\nhost: here\r\nauthorization: Bearer {org.token}\r\naccept: {accept}\r\n{headers}"
    return f"{head}content-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()


def status(connection):
    return int(connection.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL)[9:])


def held_by(server, connections):
    """The ports of those that the server still has open. One that was reset may have lost its port to a later one."""
    ports = {each.raddr.port for each in psutil.Process(server.process.pid).net_connections("tcp") if each.raddr}
    return ports & {each.getsockname()[1] for each in connections}


async def another(org):
    return org.using((await must(org, "createKey", name="another", scopes=["admin"]))["token"])


@needs_open_files(20_000)
async def test_by_default_one_key_can_have_ten_thousand_subscribers(start_server, dial):
    server = start_server()
    org = await hire(first_org(server))
    request = post(org, FOLLOW, after=await cursor(org))
    subscribers = []
    for _ in range(20):
        subscribers += [dial(server, request) for _ in range(500)]
        assert {status(each) for each in subscribers[-500:]} == {200}
    await add_card(org, "for all")
    for each in subscribers:
        seen = b""
        while b"for all" not in seen:
            seen += (piece := each.recv(4096))
            assert piece


async def test_subscribers_leave_room_for_other_callers_and_for_requests(start_server, dial):
    server = start_server(max_connections=30)
    org = await hire(first_org(server))
    other = await another(org)
    greedy = [dial(server, post(org, FOLLOW)) for _ in range(20)]
    assert {status(each) for each in greedy} == {200}
    assert status(dial(server, post(org, FOLLOW))) == 429
    async with connect(org, init=False) as refused:
        await refused.send("connection_init", payload=org.headers)
        assert await refused.close_code() == 1013
        assert "may have 20 WebSockets" in refused.raw.close_reason

    assert [status(dial(server, post(other, FOLLOW))) for _ in range(6)] == [200] * 5 + [503]
    await add_card(org, "written all the same")
    greedy[0].close()
    await eventually(lambda: status(dial(server, post(other, FOLLOW))) == 200)


async def test_subscriptions_that_share_a_socket_are_counted_too(start_server):
    org = await hire(first_org(start_server(max_connections=30)))
    start = await cursor(org)
    await add_card(org, "one")
    async with connect(org) as shared:

        async def subscribe(id):
            await shared.subscribe(id, FOLLOW, after=start)
            return await shared.receive()

        assert {(await subscribe(str(n)))["type"] for n in range(20)} == {"next"}
        assert (await subscribe("more"))["payload"][0]["extensions"]["code"] == "RATE_LIMITED"
        await shared.send("complete", id="0")

        async def has_room():
            return (await subscribe("more"))["type"] == "next"

        await eventually(has_room)


@pytest.mark.parametrize("opening", [b"", b"GET /hea", b"GET /healthz HTTP/1.1\r\n\r\n", UPGRADE], ids=range(4))
async def test_silent_sockets_make_way_when_files_run_short(start_server, dial, monkeypatch, opening):
    monkeypatch.setattr(servers, "WAKEBOARD", ["sh", "-c", 'ulimit -n 256; exec "$@"', "sh", *servers.WAKEBOARD])
    server = start_server()
    assert "leaves room for only 128 connections" in server.log
    org = await hire(first_org(server))
    start = await cursor(org)
    async with support.socket_following(org, start) as websocket, support.stream_following(org, start) as stream:
        silent = [dial(server, opening) for _ in range(400)]
        await add_card(org, "served")
        assert len(held_by(server, silent)) < 128
        assert (await support.next_on_socket(websocket))["card"]["title"] == "served"
        assert (await support.next_in_stream(stream))["card"]["title"] == "served"
    assert server.log.count("Closing idle connections") == 1


async def test_a_server_full_of_requests_refuses_the_next_and_stays_healthy(start_server, dial):
    server = start_server(max_connections=20)
    org = await hire(first_org(server))
    request = post(org, "{ __typename }", accept="application/json", headers="expect: 100-continue\r\n")
    head, body = request[: (end := request.index(b"\r\n\r\n") + 4)], request[end:]
    waiting = [dial(server, head) for _ in range(19)]
    assert {each.recv(100)[9:12] for each in waiting} == {b"100"}

    refused = await org.post("{ __typename }")
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert refused.json()["errors"][0]["extensions"]["code"] == "UNAVAILABLE"
    assert status(dial(server, b"GET /healthz HTTP/1.1\r\n\r\n")) == 200
    for each in waiting:
        each.sendall(body)
    assert {status(each) for each in waiting} == {200}
    assert await titles(org) == []


async def test_messages_that_never_end_share_one_allowance(start_server, dial):
    server = start_server()
    init = json.dumps({"type": "connection_init", "payload": first_org(server).headers}, separators=",:").encode()
    # Two frames, each with its length and a mask of zeros. The second lacks its last byte.
    frames = bytes([0x81, 0x80 | len(init), 0, 0, 0, 0]) + init + b"\x81\xff" + (2**20).to_bytes(8) + bytes(3 + 2**20)
    unfinished = []
    for _ in range(80):
        unfinished.append(dial(server, UPGRADE))
        assert status(unfinished[-1]) == 101
        unfinished[-1].sendall(frames)
    await eventually(lambda: "messages do not end" in server.log and len(held_by(server, unfinished)) <= 64)


async def test_requests_sent_far_ahead_of_their_answers_end_the_connection(server, dial):
    health = b"GET /healthz HTTP/1.1\r\n\r\n"
    last = b"GET /healthz HTTP/1.1\r\nconnection: close\r\n\r\n"

    def answers(count):
        received = b""
        with suppress(ConnectionError), dial(server, health * (count - 1) + last) as connection:
            while piece := connection.recv(4096):
                received += piece
        return received.count(b"200 OK")

    assert answers(100) == 100
    assert answers(1000) < 1000


async def with_a_backlog(server):
    """An organization, and a cursor that is over 10 MB behind for a subscription to BULKY."""
    org = await hire(first_org(server))
    start = await cursor(org)
    await asyncio.gather(*(add_card(org, "big", body="x" * 20_000) for _ in range(30)))
    return org, start


BULKY = "subscription($after: String) { boardChanged(after: $after) { card { %s } } }" % " ".join(  # noqa: UP031
    f"b{n}: body" for n in range(20)
)


async def test_only_so_many_subscriptions_may_go_unread(start_server):
    server = start_server()
    org, start = await with_a_backlog(server)
    async with AsyncExitStack() as stack:
        deaf = [await stack.enter_async_context(connect(org, max_queue=1, ping_interval=None)) for _ in range(6)]
        for each in deaf:
            stack.callback(each.raw.transport.abort)
            for n in range(100):
                await each.subscribe(str(n), BULKY, after=start)
        sockets = [each.raw.transport.get_extra_info("socket") for each in deaf]
        await eventually(lambda: len(held_by(server, sockets)) == MOST_UNREAD // 100)
        assert "do not read" in server.log


async def test_a_stream_that_is_not_read_does_not_hold_up_a_shutdown(start_server, dial):
    server = start_server(drain_seconds=600)
    org, start = await with_a_backlog(server)
    deaf = dial(server, post(org, BULKY, after=start))
    await eventually(lambda: b"event: next" in deaf.recv(4096, socket.MSG_PEEK))
    server.process.terminate()
    assert server.process.wait(UNREAD_SECONDS - 10) == 0


async def test_a_drain_that_runs_out_of_time_says_so_once(start_server, dial):
    server = start_server(drain_seconds=1)
    request = post(first_org(server), "{ __typename }", headers="expect: 100-continue\r\n")
    assert {status(dial(server, request[:-1])) for _ in range(3)} == {100}
    assert server.stop() == 0
    assert server.log.count('"error","logger"') == 1


def test_a_client_that_takes_nothing_for_a_minute_is_cut_and_a_slow_one_is_not():
    connections, cut = Connections(100), []

    def client(name, unsent):
        transport = SimpleNamespace(unsent=unsent, taken=0, abort=lambda: cut.append(name))
        connections.add(transport)
        return transport

    client("deaf", 1)
    client("quiet", 0)
    slow = client("slow", 1)
    for second in range(3 * UNREAD_SECONDS):
        slow.taken = second // 30
        connections.cut_unread(second)
        assert cut == (["deaf"] if second >= UNREAD_SECONDS else [])
    assert len(connections) == 2
