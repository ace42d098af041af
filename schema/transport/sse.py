"""GraphQL over server-sent events, in the distinct connections mode of graphql-sse."""

import asyncio
from collections.abc import Callable, Coroutine

from starlette.types import Receive, Send

from wakeboard.schema.execution import Deliver, Rejected
from wakeboard.schema.transport.service import GraphQLService, race
from wakeboard.web.encoding import encode

CONTENT_TYPE = b"text/event-stream; charset=utf-8"

_NEXT = b"event: next\ndata: %b\n\n"
_COMPLETE = b"event: complete\ndata:\n\n"
_KEEP_ALIVE = b":\n\n"
_HEADERS = [(b"content-type", CONTENT_TYPE), (b"cache-control", b"no-cache"), (b"x-accel-buffering", b"no")]


def only(result: bytes) -> bytes:
    """A whole stream of one result."""
    return _NEXT % result + _COMPLETE


async def stream(
    service: GraphQLService, follow: Callable[[Deliver], Coroutine[None, None, None]], receive: Receive, send: Send
) -> None:
    async def write(chunk: bytes) -> None:
        await send({"type": "http.response.body", "body": chunk, "more_body": True})

    async def keep_alive() -> None:
        while not service.draining.is_set():
            await write(_KEEP_ALIVE)
            try:
                async with asyncio.timeout(service.limits.keep_alive_seconds):
                    await service.draining.wait()
            except TimeoutError:
                continue

    async def until_gone() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    await send({"type": "http.response.start", "status": 200, "headers": list(_HEADERS)})
    following = asyncio.create_task(follow(lambda result: write(_NEXT % result)))
    try:
        first = await race(following, asyncio.create_task(keep_alive()), asyncio.create_task(until_gone()))
        # A stream that ends without `complete` tells the client to connect again.
        ending = _COMPLETE if first is following else b""
    except Exception as error:
        ending = only(encode({"errors": Rejected.of(error).errors}))
    await send({"type": "http.response.body", "body": ending})
