"""GraphQL over HTTP, as https://graphql.github.io/graphql-over-http describes it."""

import asyncio
import json
from collections.abc import Iterable
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import NamedTuple

from starlette.types import Receive, Scope, Send
from strawberry.http.ides import get_graphql_ide_html

from wakeboard.models.access import Caller
from wakeboard.models.errors import Forbidden, Unauthenticated, Unavailable
from wakeboard.models.receipts.receipt import with_key
from wakeboard.schema.execution import Limits, Operation, Rejected
from wakeboard.schema.execution.encoding import encode
from wakeboard.schema.execution.errors import BAD_REQUEST, INTERNAL, LIMIT_EXCEEDED
from wakeboard.schema.transport import requests, sse
from wakeboard.schema.transport.connection import connection_of
from wakeboard.schema.transport.rates import RateLimited
from wakeboard.schema.transport.service import Service
from wakeboard.schema.transport.shares import Visit

Header = tuple[bytes, bytes]

JSON = b"application/json; charset=utf-8"
REPLAYED = (b"idempotency-replayed", b"true")
GRAPHQL_JSON = b"application/graphql-response+json; charset=utf-8"
_JSON_TYPES = {
    b"application/graphql-response+json": GRAPHQL_JSON,
    b"application/json": JSON,
    b"application/*": JSON,
    b"*/*": JSON,
}
# GraphiQL remembers a token and takes its query from the URL, so a page that framed it could trick a click on Run.
_NO_FRAMING = (b"content-security-policy", b"frame-ancestors 'none'")
_LARGE_BYTES = 64 * 1024

# These say nothing about the operation, so they have their status whatever the client accepts.
_TRY_AGAIN = {RateLimited.code: 429, Unavailable.code: 503}
_ALWAYS = {**_TRY_AGAIN, BAD_REQUEST: 400, INTERNAL: 500}
_UNDER_GRAPHQL_JSON = {Unauthenticated.code: 401, Forbidden.code: 403}


class Accepted(NamedTuple):
    json: bytes | None
    events: bool
    html: bool


class HttpError(Exception):
    """A request that is refused before it is read as GraphQL."""

    def __init__(self, status: int, message: str, *headers: Header, code: str = BAD_REQUEST) -> None:
        self.status = status
        self.headers = headers
        self.errors = Rejected.because(code, message).errors


async def serve(service: Service, scope: Scope, receive: Receive, send: Send) -> None:
    with service.shares.visit() as visit:
        await _serve(service, visit, scope, receive, send)


async def _serve(service: Service, visit: Visit, scope: Scope, receive: Receive, send: Send) -> None:
    headers = dict(scope["headers"])
    accepted = _negotiate(headers.get(b"accept") or b"*/*")
    if accepted.html and scope["method"] == "GET" and b"query=" not in scope["query_string"]:
        await respond(send, 200, b"text/html; charset=utf-8", get_graphql_ide_html("graphiql").encode(), [_NO_FRAMING])
        return
    try:
        if not accepted.json and not accepted.events:
            raise HttpError(406, "Accept application/graphql-response+json, application/json or text/event-stream.")
        _check_form(scope["method"], headers)
        token = requests.bearer_token(headers.get(b"authorization", b"").decode("latin-1"))
        context = await service.admit(token, visit)
        if scope["method"] == "GET":
            request = requests.from_query_string(scope["query_string"], service.limits)
        else:
            request = requests.from_body(await read_body(headers, receive, service.limits, visit), service.limits)
        operation = await service.prepare(request, context)
        if operation.kind == "subscription":
            if not accepted.events:
                raise HttpError(406, "A subscription needs a WebSocket, or the header Accept: text/event-stream.")
            answer, connection = None, connection_of(scope)
            with ExitStack() as counting:
                counting.enter_context(service.shares.streams.one_for(context.caller.id))
                counting.enter_context(service.subscription_on(connection, context))
                counted = counting.pop_all()
        elif operation.kind == "mutation" and scope["method"] == "GET":
            raise HttpError(405, "Send a mutation with POST.", (b"allow", b"POST"))
        else:
            if operation.kind == "mutation" and (key := headers.get(b"idempotency-key")) is not None:
                context.caller = _once(context.caller, key, request, operation)
            answer = await service.execute(operation, context, visit)
    except HttpError as error:
        await respond(send, error.status, accepted.json or JSON, encode({"errors": error.errors}), error.headers)
    except Exception as error:
        await _reject(send, accepted, Rejected.of(error))
    else:
        if answer is None:
            visit.leave()
            connection.begin_stream()
            with counted:
                await sse.stream(service, partial(service.follow, operation, token, context), receive, send)
        elif accepted.json:
            once = context.caller.once
            await respond(send, 200, accepted.json, answer, [REPLAYED] if once and once.replayed else ())
        else:
            await respond(send, 200, sse.CONTENT_TYPE, sse.only(answer))


def _once(caller: Caller, key: bytes, request: requests.Request, operation: Operation) -> Caller:
    if sum(field.nodes[0].name.value != "__typename" for field in operation.plan.root.fields) > 1:
        raise HttpError(400, "An Idempotency-Key covers one mutation. Send each in a request of its own.")
    # The standard library's encoder, because variables may hold a lone surrogate.
    whole = json.dumps([request.query, request.operation_name, request.variables or {}], sort_keys=True)
    return with_key(caller, key.decode("latin-1"), whole.encode())


def _check_form(method: str, headers: dict[bytes, bytes]) -> None:
    if method == "GET":
        return
    if method != "POST":
        raise HttpError(405, "Use GET or POST.", (b"allow", b"GET, POST"))
    if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != b"application/json":
        raise HttpError(415, "Send the header Content-Type: application/json.")


async def read_body(headers: dict[bytes, bytes], receive: Receive, limits: Limits, visit: Visit) -> bytes:
    """Only for a caller that has been admitted, so that what a body holds counts against someone."""
    body = bytearray()
    declared = int(headers.get(b"content-length", 0))
    try:
        async with asyncio.timeout(limits.request_seconds):
            while max(declared, len(body)) <= limits.request_bytes:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise HttpError(400, "The request was cut short.")
                visit.reserve(len(chunk := message.get("body", b"")))
                body += chunk
                if not message.get("more_body") and len(body) <= limits.request_bytes:
                    return bytes(body)
    except TimeoutError:
        late = f"A request must arrive within {limits.request_seconds:g} seconds."
        raise HttpError(408, late, (b"connection", b"close"), code=LIMIT_EXCEEDED) from None
    raise HttpError(413, f"A request may be at most {limits.request_bytes} bytes.", code=LIMIT_EXCEEDED)


@lru_cache(maxsize=64)
def _negotiate(accept: bytes) -> Accepted:
    weights = {}
    for entry in accept.lower().replace(b" ", b"").split(b","):
        try:
            weights[entry.partition(b";")[0]] = float(entry.partition(b";q=")[2].partition(b";")[0] or 1)
        except ValueError:
            continue
    wanted = sorted((kind for kind in weights if weights[kind] > 0), key=lambda kind: -weights[kind])
    json = next((_JSON_TYPES[kind] for kind in wanted if kind in _JSON_TYPES), None)
    return Accepted(json, events=b"text/event-stream" in wanted, html=b"text/html" in wanted)


async def _reject(send: Send, accepted: Accepted, rejected: Rejected) -> None:
    body, code = encode({"errors": rejected.errors}), rejected.code
    if code in _ALWAYS:
        retry = [(b"retry-after", b"1")] if code in _TRY_AGAIN else []
        await respond(send, _ALWAYS[code], accepted.json or JSON, body, retry)
    elif accepted.json == GRAPHQL_JSON:
        challenge = [(b"www-authenticate", b"Bearer")] if code == Unauthenticated.code else []
        await respond(send, _UNDER_GRAPHQL_JSON.get(code, 400), GRAPHQL_JSON, body, challenge)
    elif accepted.json:
        await respond(send, 200, JSON, body)
    else:
        await respond(send, 200, sse.CONTENT_TYPE, sse.only(body))


async def respond(send: Send, status: int, content_type: bytes, body: bytes, extra: Iterable[Header] = ()) -> None:
    headers = [(b"content-type", content_type), (b"content-length", b"%d" % len(body)), *extra]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    is_large = len(body) > _LARGE_BYTES
    await send({"type": "http.response.body", "body": body, "more_body": is_large})
    if is_large:
        # This waits until the client has taken the body, which counts against it for that long.
        await send({"type": "http.response.body", "body": b""})
