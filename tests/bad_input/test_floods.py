"""A caller that sends too much, or reads too little, on a server with default settings."""

import asyncio
import json
import socket
from contextlib import AsyncExitStack, ExitStack

import psutil
import pytest

from tests.schema.transport.sockets import connect
from tests.support import new_org
from tests.support.calls import call, hire, must, new_card
from tests.support.open_files import needs_open_files
from tests.support.waiting import eventually
from wakeboard.web.caller_limits import CallerLimits, Reservation

MEGABYTE = 2**20
# `usage` keeps the server from answering out of its cache.
COSTLY = "{ board { cards(first: 100) { nodes { id body usage { tokens } } } } }"


def raw(token, method, path, body=None, length=None):
    content = b"" if body is None else json.dumps(body).encode()
    head = f"{method} {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n"
    head += f"accept: application/json\r\ncontent-type: application/json\r\ncontent-length: {length or len(content)}"
    return f"{head}\r\n\r\n".encode() + content


def tool_call(name, **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}


@pytest.fixture
def sockets():
    """Opens connections that read nothing until the test does."""

    def connect(server, count):
        opened = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in opened:
            each.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            each.connect(("127.0.0.1", server.port))
            each.setblocking(False)
        return opened

    with ExitStack() as stack:
        yield connect


def statuses(connections):
    """Of the answers that have begun to arrive."""
    found = []
    for each in connections:
        try:
            found.append(int(each.recv(12, socket.MSG_PEEK)[9:]))
        except BlockingIOError:
            continue
    return found


async def board_of_cards(server, count, body):
    """The organization, and a key of it for the caller that misbehaves."""
    org = await hire(await new_org(server))
    document = "mutation($body: String) { %s }" % " ".join(  # noqa: UP031
        f'c{n}: createCard(input: {{title: "A card", body: $body}}) {{ __typename }}' for n in range(count)
    )
    await org.gql(document, body=body)
    return org, (await must(org, "createKey", name="flood", scopes=["admin"]))["token"]


@needs_open_files(2_000)
@pytest.mark.parametrize("interface", ["graphql", "rest", "mcp"])
async def test_another_caller_is_served_ahead_of_a_flood(start_server, sockets, interface):
    server = start_server(access_log=True)
    org, token = await board_of_cards(server, 100, "word " * 10)
    board_id = (await org.gql("{ board { id } }"))["board"]["id"]
    method, path, body = {
        "graphql": ("POST", "/graphql", {"query": COSTLY}),
        "rest": ("GET", f"/v1/boards/{board_id}/cards?limit=100", None),
        "mcp": ("POST", "/mcp", tool_call("list_agents")),
    }[interface]
    flood = sockets(server, 1600)
    labelled = {"accept": "application/json", "x-request-id": "another-caller"}
    async with org.http() as http:
        await http.get("/healthz", headers={"x-request-id": "before-the-flood"})
        # While the server is stopped the whole flood arrives, and only then the other caller's request.
        psutil.Process(server.process.pid).suspend()
        for each in flood:
            each.sendall(raw(token, method, path, body))
        reading = asyncio.create_task(http.request(method, path, json=body, headers=labelled))
        await asyncio.wait([reading], timeout=0.2)
        psutil.Process(server.process.pid).resume()
        assert (await reading).is_success

    await eventually(lambda: len(statuses(flood)) == len(flood))
    assert set(statuses(flood)) == {200}
    # The log has a line for each request, in the order of their answers.
    await eventually(lambda: "another-caller" in server.log)
    served_first = server.log.partition("before-the-flood")[2].partition("another-caller")[0].count("\n")
    # The other caller waits for about ten batches of 40, however long the flood is. Without turns it is answered last.
    assert served_first < len(flood) * 3 / 4


async def test_answers_that_are_never_read_fill_only_their_callers_share(start_server, sockets):
    server = start_server()
    org, token = await board_of_cards(server, 100, "x" * 20_000)
    memory = psutil.Process(server.process.pid).memory_info
    before = memory().rss
    flood = sockets(server, 200)
    four_times = "{ board { %s } }" % " ".join(f"a{n}: cards(first: 100) {{ nodes {{ body }} }}" for n in range(4))  # noqa: UP031
    for each in flood:
        each.sendall(raw(token, "POST", "/graphql", {"query": four_times}))  # 8 MB each, so 1.6 GB in all.
    await eventually(lambda: len(statuses(flood)) == len(flood))
    assert set(statuses(flood)) == {200, 429}
    assert memory().rss - before < 700 * MEGABYTE
    await new_card(org)

    for each in flood:
        each.close()

    async def admitted_again():
        return (await org.using(token).post("{ __typename }")).is_success

    await eventually(admitted_again)


@pytest.mark.parametrize("path", ["/graphql", "/mcp", "/v1/sessions"])
async def test_bodies_that_never_end_fill_only_their_callers_share(server, org, sockets, path):
    token = (await must(org, "createKey", name="flood", scopes=["admin"]))["token"]
    loop = asyncio.get_running_loop()
    unknown, known = sockets(server, 5), sockets(server, 150)
    for connections, sender in (unknown, "wbk_unknown"), (known, token):
        for each in connections:
            await loop.sock_sendall(each, raw(sender, "POST", path, length=MEGABYTE) + b" " * (MEGABYTE - 1))
    await eventually(lambda: len(statuses(unknown)) == len(unknown) and statuses(known), timeout=25)
    assert set(statuses(known)) == {429}
    assert "code" not in await call(org, "createAgent", name="ann")


@pytest.mark.parametrize("path", ["/mcp", "/v1/sessions"])
async def test_oversized_and_deep_bodies_are_refused(org, path):
    async def chunks():
        for _ in range(20):
            yield b" " * 100_000

    deep = json.dumps(tool_call("board_read", status="?") if path == "/mcp" else {"message": "?"})
    async with org.http() as http:
        http.headers.update({"content-type": "application/json", "accept": "application/json, text/event-stream"})
        assert (await http.post(path, content=b" " * (MEGABYTE + 1))).status_code == 413
        assert (await http.post(path, content=chunks())).status_code == 413
        for opening, closing in "[]", ('{"a":', "}"):
            nested = deep.replace('"?"', opening * 100_000 + "1" + closing * 100_000)
            assert (await http.post(path, content=nested)).status_code == 400
        for body in b"\xff\xfe", b"null", b"[]", b"1e999", b'{"message": 1' + b"0" * 10_000 + b"}":
            assert (await http.post(path, content=body)).status_code == 400, body[:20]


async def test_turns_are_given_in_order_and_those_who_leave_give_theirs_up():
    caller_limits, began = CallerLimits(per_second=1000), []
    done = asyncio.Event()

    async def request(number):
        with Reservation(caller_limits) as reservation:
            reservation.admit("a caller")
            await reservation.take_turn(10**9)
            began.append(number)
            await done.wait()

    requests = [asyncio.create_task(request(number)) for number in range(7)]
    await eventually(lambda: began == [0, 1])
    requests[2].cancel()  # While it waits.
    requests[0].cancel()  # While it works.
    await eventually(lambda: began == [0, 1, 3])
    requests[1].cancel()
    await asyncio.sleep(0)
    requests[4].cancel()  # Just as it is given its turn.
    done.set()
    await asyncio.wait(requests)
    assert (began, caller_limits.in_use) == ([0, 1, 3, 5, 6], {})


@needs_open_files(10_000)
async def test_one_key_can_open_more_subscriptions_at_once_than_it_may_have_requests(org):
    await hire(org)
    follow = "subscription($after: String) { boardChanged(after: $after) { number } }"
    cursor = (await org.gql("{ board { cursor } }"))["board"]["cursor"]
    async with AsyncExitStack() as stack:
        opened = [await stack.enter_async_context(connect(org)) for _ in range(50)]
        await asyncio.gather(*(each.subscribe(str(n), follow, after=cursor) for each in opened for n in range(100)))
        await new_card(org)
        assert {(await each.receive())["type"] for each in opened for _ in range(100)} == {"next"}
