"""GraphQL over HTTP, as https://graphql.github.io/graphql-over-http describes it."""

import json
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from wakeboard.models.errors import Unavailable
from wakeboard.models.receipts.receipt import with_key
from wakeboard.models.records.caller import Caller
from wakeboard.schema.context import Context
from wakeboard.schema.execution import Operation, Rejected
from wakeboard.schema.execution.errors import BAD_REQUEST, INTERNAL, LIMIT_EXCEEDED
from wakeboard.schema.execution.strawberry_internals import get_graphql_ide_html
from wakeboard.schema.transport import requests, sse
from wakeboard.schema.transport.connection import connection_of
from wakeboard.schema.transport.service import GraphQLService
from wakeboard.web.admission import Admitted, replay_header
from wakeboard.web.encoding import encode
from wakeboard.web.errors import HEADERS_BY_STATUS, STATUS_BY_CODE
from wakeboard.web.rates import RateLimited

JSON = "application/json; charset=utf-8"
GRAPHQL_JSON = "application/graphql-response+json; charset=utf-8"
_JSON_TYPES = {
    b"application/graphql-response+json": GRAPHQL_JSON,
    b"application/json": JSON,
    b"application/*": JSON,
    b"*/*": JSON,
}
# GraphiQL remembers a token and takes its query from the URL, so a page that framed it could trick a click on Run.
_NO_FRAMING = {"Content-Security-Policy": "frame-ancestors 'none'"}

_STATUS_BY_CODE = {**STATUS_BY_CODE, INTERNAL: 500}
# These say nothing about the operation, so they keep their status even for a client that expects errors with 200.
_NEVER_200 = {RateLimited.code, Unavailable.code, BAD_REQUEST, INTERNAL}


class Accepted(NamedTuple):
    """The formats that the Accept header allows. `json` is the content type to answer with."""

    json: str | None
    events: bool
    html: bool


@dataclass(slots=True)
class Negotiation:
    """Middleware for what needs no token: GraphiQL's page, and refusing a wrong method or media type."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, method, app = dict(scope["headers"]), scope["method"], self.app
        accepted = scope["accepted"] = _read_accept(headers.get(b"accept") or b"*/*")
        content_type = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
        if accepted.html and method == "GET" and b"query=" not in scope["query_string"]:
            app = HTMLResponse(get_graphql_ide_html("graphiql"), headers=_NO_FRAMING)
        elif not accepted.json and not accepted.events:
            advice = "Accept application/graphql-response+json, application/json or text/event-stream."
            app = error_response(scope, HTTPException(406, advice))
        elif method not in ("GET", "POST"):
            app = error_response(scope, HTTPException(405, "Use GET or POST.", {"Allow": "GET, POST"}))
        elif method == "POST" and content_type != b"application/json":
            app = error_response(scope, HTTPException(415, "Send the header Content-Type: application/json."))
        await app(scope, receive, send)


class Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        service: GraphQLService = scope["state"]["graphql"]
        admitted: Admitted = scope["admitted"]
        context = Context(admitted.store, admitted.caller)
        operation = await _prepare(service, context, scope, receive)
        if operation.kind != "subscription":
            answer = await service.execute(operation, context, admitted.reservation)
            await _result(scope["accepted"], answer, replay_header(context.caller))(scope, receive, send)
            return
        if not scope["accepted"].events:
            raise HTTPException(406, "A subscription needs a WebSocket, or the header Accept: text/event-stream.")
        connection = connection_of(scope)
        with service.caller_limits.streams.one_for(context.caller.id), service.subscription_on(connection, context):
            admitted.reservation.become_subscription()
            connection.begin_stream()
            await sse.stream(service, partial(service.follow, operation, admitted.token, context), receive, send)


async def _prepare(service: GraphQLService, context: Context, scope: Scope, receive: Receive) -> Operation:
    if scope["method"] == "GET":
        request = requests.from_query_string(scope["query_string"], service.limits)
    else:
        request = requests.from_body((await receive())["body"], service.limits)
    operation = await service.prepare(request, context)
    if operation.kind == "mutation":
        if scope["method"] == "GET":
            raise HTTPException(405, "Send a mutation with POST.", {"Allow": "POST"})
        if (key := scope["admitted"].idempotency_key) is not None:
            context.caller = _with_idempotency_key(context.caller, key, request, operation)
    return operation


def _with_idempotency_key(caller: Caller, key: str, request: requests.Request, operation: Operation) -> Caller:
    if sum(field.nodes[0].name.value != "__typename" for field in operation.plan.root.fields) > 1:
        raise HTTPException(400, "An Idempotency-Key covers one mutation. Send each in a request of its own.")
    # The standard library's encoder, because variables may hold a lone surrogate.
    whole = json.dumps([request.query, request.operation_name, request.variables or {}], sort_keys=True)
    return with_key(caller, key, whole.encode())


def error_response(scope: Scope, error: Exception) -> Response:
    accepted: Accepted = scope["accepted"]
    if isinstance(error, HTTPException):
        rejected = Rejected.because(LIMIT_EXCEEDED if error.status_code in (408, 413) else BAD_REQUEST, error.detail)
        return Response(encode({"errors": rejected.errors}), error.status_code, error.headers, accepted.json or JSON)
    rejected = Rejected.of(error)
    body, status = encode({"errors": rejected.errors}), _STATUS_BY_CODE.get(rejected.code, 400)
    if rejected.code in _NEVER_200 or accepted.json == GRAPHQL_JSON:
        return Response(body, status, HEADERS_BY_STATUS.get(status), accepted.json or JSON)
    return _result(accepted, body)


def _result(accepted: Accepted, body: bytes, headers: dict[str, str] | None = None) -> Response:
    if accepted.json:
        return Response(body, 200, headers, accepted.json)
    return Response(sse.only(body), media_type=sse.CONTENT_TYPE.decode())


@lru_cache(maxsize=64)
def _read_accept(accept: bytes) -> Accepted:
    weights = {}
    for entry in accept.lower().replace(b" ", b"").split(b","):
        try:
            weights[entry.partition(b";")[0]] = float(entry.partition(b";q=")[2].partition(b";")[0] or 1)
        except ValueError:
            continue
    wanted = sorted((kind for kind in weights if weights[kind] > 0), key=lambda kind: -weights[kind])
    json = next((_JSON_TYPES[kind] for kind in wanted if kind in _JSON_TYPES), None)
    return Accepted(json, events=b"text/event-stream" in wanted, html=b"text/html" in wanted)
