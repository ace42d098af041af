"""A server that answers wrongly must get no figure."""

import asyncio
import json
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from websockets.asyncio.server import serve

from benchmarks.contenders.base import Board
from benchmarks.contenders.graphql import GraphQLContender
from benchmarks.harness.audience import Audience
from benchmarks.harness.checks import WrongAnswer

BOARD = Board("brd_1", cards=[f"crd_{number}" for number in range(100)])


def contender(listener, kind=GraphQLContender):
    server = kind(SimpleNamespace(new_folder=lambda: None))
    server.port = listener.sockets[0].getsockname()[1]
    return server


@asynccontextmanager
async def answering(status, answer):
    async def reply(reader, writer):
        await reader.readuntil(b"}}}")
        body = json.dumps(answer).encode()
        writer.write(b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%b" % (status, len(body), body))
        writer.close()

    async with await asyncio.start_server(reply, "127.0.0.1", 0) as listener:
        server = contender(listener)
        async with server.connections(1) as (connection,):
            yield server, connection


def edited(title):
    return {"data": {"editCard": {"__typename": "CardChanged", "card": {"id": "crd_0", "title": title}}}}


async def test_a_right_answer_passes():
    async with answering(200, edited("new")) as (server, connection):
        await server.retitle(connection, BOARD, "crd_0", "new")


@pytest.mark.parametrize(
    ("status", "answer", "cause"),
    [
        (500, edited("new"), "HTTP 500"),
        (200, edited("old"), "old"),
        (200, edited("new") | {"errors": [{"message": "boom"}]}, "boom"),
        (200, {"data": {"editCard": {"refusal": "unknown_card", "message": "No."}}}, "unknown_card"),
    ],
)
async def test_a_wrong_answer_is_an_error(status, answer, cause):
    async with answering(status, answer) as (server, connection):
        with pytest.raises(WrongAnswer, match=cause):
            await server.retitle(connection, BOARD, "crd_0", "new")


@pytest.mark.parametrize(("step", "cause"), [(1, None), (2, "came after"), (0, "came after")])
async def test_subscribers_notice_a_lost_or_repeated_event(step, cause):
    sockets, number = [], 1

    async def accept(socket):
        await socket.recv()
        await socket.send('{"type": "connection_ack"}')
        await socket.recv()
        sockets.append(socket)
        await socket.wait_closed()

    class Publisher(GraphQLContender):
        step = 1

        async def retitle(self, connection, board, card, title):
            nonlocal number
            number += self.step
            event = {"number": number, "kind": "EDITED", "card": {"id": card, "title": title}}
            for socket in list(sockets):
                await socket.send(json.dumps({"type": "next", "payload": {"data": {"boardChanged": event}}}))

    async with serve(accept, "127.0.0.1", 0, subprotocols=["graphql-transport-ws"]) as listener:
        server = contender(listener, Publisher)
        audience = Audience(server, BOARD, 1)
        async with audience.listening():
            server.step = step
            if cause:
                with pytest.raises(WrongAnswer, match=cause):
                    await audience.broadcast(None, "crd_0")
            else:
                await audience.broadcast(None, "crd_0")
