"""The route at /mcp: Streamable HTTP, with no state between requests."""

import asyncio
from collections.abc import Collection
from importlib import import_module
from typing import TYPE_CHECKING, Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from wakeboard.mcp.declare import Declaration
from wakeboard.mcp.tools import BY_NAME
from wakeboard.web.admission import Admission, with_body
from wakeboard.web.caller_limits import READ, WRITE
from wakeboard.web.encoding import decode, encode
from wakeboard.web.errors import as_http_error
from wakeboard.web.origins import OriginCheck

if TYPE_CHECKING:
    from wakeboard.mcp.sdk import Sdk

_INVALID_REQUEST = -32600
_JSON_DEPTH = 100


def mcp_routes(admission: Admission, allowed_origins: Collection[str]) -> list[BaseRoute]:
    """The lifespan's state must hold an `SdkLoader` as `mcp`."""
    other_site = HTTPException(403, "Pages of this origin may not call the server. See WAKEBOARD_ALLOWED_ORIGINS.")
    not_post = HTTPException(405, "Use POST. This server keeps no stream or session open.", {"Allow": "POST"})
    origin = Middleware(OriginCheck, allowed_origins, _error_response({}, other_site), distrust_host=True)
    return [
        Route("/mcp", _Endpoint(), methods=["POST"], middleware=[origin, admission.middleware(_error_response)]),
        Route("/mcp", _error_response({}, not_post), middleware=[origin]),
    ]


class _Endpoint:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, tool, scope["tool_arguments"] = _take_arguments((await receive())["body"])
        sdk = await scope["state"]["mcp"].load()
        waits = tool is not None and tool.waits
        if not waits:
            await scope["admitted"].reservation.take_turn(WRITE if tool and not tool.read_only else READ)
        stream = waits and "text/event-stream" in Headers(scope=scope).get("accept", "")
        await sdk.serve(stream, scope, with_body(body, receive), send)


def _take_arguments(body: bytes) -> tuple[bytes, Declaration | None, dict[str, Any] | None]:
    """For a tool call: the body without its arguments, the tool, and the arguments. Any other body stays as it is.

    The SDK refuses a whole request for one lone surrogate. Given to the tool, it gets a refusal that the model reads.
    """
    try:
        message = decode(body, _JSON_DEPTH)
    except ValueError:
        return body, None, None
    match message:
        case {"method": "tools/call", "params": {"name": str(name)} as params}:
            arguments = params.pop("arguments") if isinstance(params.get("arguments"), dict) else None
            return encode(message), BY_NAME.get(name), arguments
    return body, None, None


def _error_response(_: Scope, cause: Exception) -> Response:
    if (error := as_http_error(cause)) is None:
        raise cause
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": _INVALID_REQUEST, "message": error.detail}}
    return Response(encode(body), error.status_code, error.headers, "application/json")


class SdkLoader:
    """Starts the SDK for the first request. Importing it takes time and memory that many servers need not spend."""

    def __init__(self, draining: asyncio.Event) -> None:
        self._draining = draining
        self._sdk: asyncio.Future[Sdk] = asyncio.get_running_loop().create_future()
        self._task: asyncio.Task[None] | None = None

    async def load(self) -> "Sdk":
        self._task = self._task or asyncio.create_task(self._run())
        return await asyncio.shield(self._sdk)

    async def aclose(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        try:
            module = await asyncio.to_thread(import_module, "wakeboard.mcp.sdk")
        except ImportError as error:
            self._sdk.set_exception(error)
            return
        sdk: Sdk = module.Sdk(self._draining)
        async with sdk.running():
            self._sdk.set_result(sdk)
            await asyncio.Event().wait()
