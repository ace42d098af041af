"""No event is lost, whatever goes down."""

import asyncio
import json

from websockets.asyncio.client import connect

from tests.support import new_org
from tests.support.calls import hire, new_card

FOLLOW = "subscription($after: String) { boardChanged(after: $after) { number cursor } }"


async def subscribe(org, after):
    socket = await connect(org.ws_url, subprotocols=["graphql-transport-ws"], proxy=None)
    await socket.send(json.dumps({"type": "connection_init", "payload": org.headers}))
    assert json.loads(await socket.recv())["type"] == "connection_ack"
    await socket.send(
        json.dumps({"id": "1", "type": "subscribe", "payload": {"query": FOLLOW, "variables": {"after": after}}})
    )
    return socket


async def receive(socket, count):
    return [json.loads(await socket.recv())["payload"]["data"]["boardChanged"] for _ in range(count)]


async def numbers(socket, count):
    return [event["number"] for event in await receive(socket, count)]


async def test_a_subscriber_resumes_across_restarts_and_rides_out_a_redis_outage(start_server, own_services):
    where = {"database_url": own_services.database_url, "redis_url": own_services.redis_url}
    writer, reader = start_server(wait=False, **where), start_server(**where)
    writer.wait_until_ready()
    org = await hire(await new_org(writer))
    async with await subscribe(org.on(reader), (await org.gql("{ board { cursor } }"))["board"]["cursor"]) as socket:
        await new_card(org)
        (seen,) = await receive(socket, 1)

    for _ in range(20):
        await asyncio.gather(*[new_card(org) for _ in range(25)])
    own_services.redis.start()
    reader.restart()
    async with await subscribe(org.on(reader), seen["cursor"]) as socket:
        assert await numbers(socket, 500) == list(range(2, 502))
        own_services.redis.kill()
        await new_card(org)
        assert await numbers(socket, 1) == [502]
        own_services.redis.start()
        await asyncio.gather(new_card(org), new_card(org.on(reader)))
        assert await numbers(socket, 2) == [503, 504]
