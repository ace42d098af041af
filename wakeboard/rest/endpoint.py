"""Serves the declared routes under /v1: decodes a request, calls its handler and encodes the result."""

import re
from typing import Any
from urllib.parse import parse_qsl

import msgspec
from starlette import routing
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from wakeboard.models.receipts.receipt import with_key
from wakeboard.rest import archiving, boards, history, openapi, team, wire
from wakeboard.rest.declare import Route
from wakeboard.rest.errors import RestError, error_response, not_found
from wakeboard.web.admission import Admission, Admitted, replay_header
from wakeboard.web.caller_limits import READ, WRITE

ROUTES = [*boards.ROUTES, *history.ROUTES, *archiving.ROUTES, *team.ROUTES]
_PREFIX = "/v1"
_JSON = "application/json"
_INTEGER = re.compile("-?[0-9]{1,18}")


def rest_routes(admission: Admission) -> list[routing.BaseRoute]:
    document = msgspec.json.encode(openapi.document(ROUTES))

    async def serve_document(_: Request) -> Response:
        return Response(document, media_type=_JSON)

    routes = [routing.Route("/openapi.json", serve_document)]
    # One Starlette route for all of a path's methods, so that a 405 names them all.
    for path in dict.fromkeys(route.path for route in ROUTES):
        resource = _Resource({route.method: route for route in ROUTES if route.path == path})
        routes.append(
            routing.Route(path.removeprefix(_PREFIX), resource, middleware=[admission.middleware(error_response)])
        )
        routes[-1].methods = set(resource)  # Given as an argument, these would gain HEAD.
    errors = Middleware(ExceptionMiddleware, handlers={HTTPException: _no_route})
    return [routing.Mount(_PREFIX, routing.Router(routes, redirect_slashes=False), middleware=[errors])]


class _Resource(dict[str, Route]):
    """The ASGI application for one path, and its routes by method."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await _answer(self[scope["method"]], Request(scope, receive))
        await response(scope, receive, send)


async def _answer(route: Route, request: Request) -> Response:
    admitted: Admitted = request["admitted"]
    caller = admitted.caller
    arguments: dict[str, Any] = dict(request.path_params)
    query = _read_query(request["query_string"], route.query)
    if route.query is not wire.Nothing:
        arguments["query"] = query
    if route.method != "GET":
        body = msgspec.json.decode(await request.body() or b"{}", type=route.body or wire.Nothing)
        if route.body:
            arguments["body"] = body
        if admitted.idempotency_key is not None:
            whole = msgspec.json.encode((route.method, request["path"], body))
            caller = with_key(caller, admitted.idempotency_key, whole)

    await admitted.reservation.take_turn(READ if route.method == "GET" else WRITE)
    result = await route.handler(admitted.store, caller, **arguments)
    value, created = result if route.creates else (result, False)
    return Response(msgspec.json.encode(value), 201 if created else 200, replay_header(caller), _JSON)


def _read_query(query_string: bytes, kind: type[wire.Input]) -> wire.Input:
    values: dict[str, str | int] = {}
    for name, value in parse_qsl(query_string.decode(), keep_blank_values=True):
        if name in values:
            raise RestError(400, "invalid_input: Give each query parameter once.", name[:100])
        # Not left to msgspec's lax mode, which would also read `since=2027` as seconds since 1970.
        values[name] = int(value) if name == "limit" and _INTEGER.fullmatch(value) else value
    return msgspec.convert(values, kind)


async def _no_route(request: Request, error: Exception) -> Response:
    """The router's own 404 and 405."""
    if isinstance(error, HTTPException) and error.headers:
        error.detail = f"Use {error.headers['Allow'].replace(', ', ' or ')}."
        return error_response(request.scope, error)
    return error_response(request.scope, not_found("route"))
