"""Subscribers with large results, and what the server holds for those that do not read."""

import asyncio
import json
from socket import MSG_PEEK, socketpair
from types import SimpleNamespace

import psutil
import pytest
import uvloop

from tests.schema.transport.sockets import connect
from tests.server.support import add_card, cursor, first_org, hire
from tests.server.test_connections import another, dial, held_by, post  # noqa: F401
from tests.support import eventually
from wakeboard.server.backlog import BYTES_A_CALLER, BYTES_IN_ALL, MEGABYTE
from wakeboard.server.buffered_transport import BufferedTransport
from wakeboard.server.connections import Connections

BODY = "x" * 20_000


def following(bodies, extra="", arguments=""):
    """A subscription whose results hold a card's body twice so many times. `board` in `extra` prevents sharing."""
    fields = " ".join(f"b{n}: body" for n in range(bodies))
    return f"""subscription($after: String) {{ boardChanged(after: $after {arguments}) {{
        number card {{ ...Bodies {extra} }} again: card {{ ...Bodies }} }} }} fragment Bodies on Card {{ {fields} }}"""


async def add_cards(org, count):
    await asyncio.gather(*(add_card(org, "Large", body=BODY) for _ in range(count)))


@pytest.mark.parametrize("extra", ["", "board { id }"], ids=["shared", "own"])
async def test_resuming_with_large_results_delivers_each_event_once_and_in_order(org, extra):
    start = await cursor(await hire(org))
    await add_card(org, "Small")
    await add_cards(org, 33)
    async with connect(org, max_size=None, max_queue=1) as socket:
        await socket.subscribe("1", following(99, extra, "kinds: [CREATED]"), after=start)
        events = [(await socket.receive())["payload"]["data"]["boardChanged"] for _ in range(34)]
    numbers = [event["number"] for event in events]
    assert numbers == list(range(numbers[0], numbers[0] + 34))
    assert [event["again"]["b98"] for event in events] == ["", *[BODY] * 33]


async def test_large_streams_that_are_not_read_hold_little_and_go_on_when_they_are(start_server, dial):  # noqa: F811
    server = start_server()
    org = await hire(first_org(server))
    start = await cursor(org)
    await add_cards(org, 32)
    memory = psutil.Process(server.process.pid).memory_info
    before = memory().rss
    unread = [dial(server, post(org, following(50, "board { id }"), after=start)) for _ in range(15)]
    await eventually(lambda: all(b"event: next" in each.recv(4096, MSG_PEEK) for each in unread))
    async with org.http() as http:
        request = {"query": following(1), "variables": {"after": start}}
        async with http.stream("POST", "/graphql", json=request, headers={"accept": "text/event-stream"}) as reading:
            numbers = []
            async for line in reading.aiter_lines():
                if line.startswith("data:"):
                    numbers.append(json.loads(line[5:])["data"]["boardChanged"]["number"])
                if len(numbers) == 32:
                    break
    assert memory().rss - before < 200 * MEGABYTE  # Their 32 events each would be 960 MB.
    received = b""
    while received.count(b"event: next") < 4:
        received += b"".join(unread[0].recv(65536) for _ in range(100))
    assert all(b'"number":%d,' % number in received for number in numbers[:3])


async def test_a_caller_whose_streams_fill_its_allowance_loses_those_that_are_stalled(start_server, dial):  # noqa: F811
    server = start_server()
    org = await hire(first_org(server))
    other, start = await another(org), await cursor(org)
    await add_cards(org, 4)
    bystander = dial(server, post(other, following(99), after=start))
    unread = [dial(server, post(org, following(99), after=start)) for _ in range(20)]
    await eventually(lambda: "do not read" in server.log and len(held_by(server, unread)) <= 16)
    assert held_by(server, [bystander])


def test_a_stream_can_begin_just_after_its_client_has_left():
    async def begin():
        near, far = socketpair()
        with far:
            loop = asyncio.get_running_loop()
            transport, _ = await loop.create_connection(asyncio.Protocol, sock=near)
            connection = Connections(100).add(BufferedTransport(transport, loop))
            transport.abort()
            await asyncio.sleep(0)
            connection.begin_stream()
            return connection.is_stream

    assert uvloop.run(begin())  # The server's loop, which raises on any use of a closed transport.


def blocked_stream(connections, cut, caller_id, size):
    transport = SimpleNamespace(held=size, abort=lambda: cut.append(caller_id), set_write_buffer_limits=lambda _: None)
    transport.is_closing = lambda: False
    connection = connections.add(transport)
    connection.caller_id = caller_id
    connection.begin_stream()
    if size:
        connections.note_blocked(connection)
    return connection


async def test_a_callers_subscriptions_pause_at_its_allowance_and_go_on_at_half():
    connections, cut = Connections(100), []
    own, others = (blocked_stream(connections, cut, caller_id, 0) for caller_id in "ab")
    blocked = [blocked_stream(connections, cut, "a", BYTES_A_CALLER // 4) for _ in range(4)]
    waiting = asyncio.create_task(own.wait_for_room())
    connections.backlog.remove(blocked[0])
    await asyncio.sleep(0)
    assert (own.is_full, waiting.done(), others.is_full) == (True, False, False)
    connections.remove(blocked[1])
    await waiting
    assert (own.is_full, blocked[2].is_full, cut) == (False, True, [])


async def test_past_the_limit_for_all_callers_the_one_that_holds_most_is_cut():
    connections, cut = Connections(100), []
    for caller_id in "abbcdefg":
        blocked_stream(connections, cut, caller_id, BYTES_IN_ALL // 8)
    assert cut == []
    blocked_stream(connections, cut, "h", 1)
    assert cut == ["b"]


async def test_the_variables_that_subscriptions_hold_count_against_their_caller(org):
    start = await cursor(await hire(org))
    await add_card(org, "One")
    outcomes = []
    async with connect(org) as first, connect(org) as second:
        while "error" not in outcomes:
            assert len(outcomes) < 150
            socket = (first, second)[len(outcomes) % 2]
            document = "subscription($after: String) { boardChanged(after: $after) { number } }"
            await socket.subscribe(str(len(outcomes)), document, after=start, padding="x" * 1_000_000)
            outcomes.append((message := await socket.receive())["type"])
    assert (message["payload"][0]["extensions"]["code"], len(outcomes) > 120) == ("RATE_LIMITED", True)
