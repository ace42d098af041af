"""The ASGI application at /graphql."""

import sys
from collections.abc import Collection
from functools import partial

import strawberry
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from wakeboard.models.store import Store
from wakeboard.schema.execution import Engine, Limits
from wakeboard.schema.transport import http
from wakeboard.schema.transport.service import Service
from wakeboard.schema.transport.shares import Shares
from wakeboard.schema.transport.websocket import WebSocketHandler


class GraphQLEndpoint:
    def __init__(
        self,
        schema: strawberry.Schema,
        store: Store,
        *,
        limits: Limits | None = None,
        shares: Shares | None = None,
        allowed_origins: Collection[str] = (),
    ) -> None:
        """`allowed_origins` are the other sites whose pages may call the API, or "*" for any."""
        limits = limits or Limits()
        self._service = Service(Engine(schema, limits), store, limits, shares or Shares(sys.maxsize))
        self._origins = {origin.strip().rstrip("/").lower() for origin in allowed_origins}
        self._http: ASGIApp = partial(http.serve, self._service)
        if self._origins:
            self._http = CORSMiddleware(
                self._http,
                allow_origins=list(self._origins),
                allow_methods=["GET", "POST"],
                allow_headers=["*"],
                expose_headers=["Retry-After", "Idempotency-Replayed", "X-Request-Id"],
            )

    def drain(self) -> None:
        """Ends the event streams, which would hold up a shutdown. uvicorn closes WebSockets by itself."""
        self._service.draining.set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._http(scope, receive, send)
        elif self._may_open_socket(dict(scope["headers"])):
            await WebSocketHandler(self._service, scope, receive, send).serve()
        else:
            await send({"type": "websocket.close"})

    def _may_open_socket(self, headers: dict[bytes, bytes]) -> bool:
        """Browsers apply CORS to HTTP only. For a socket they name the page's origin and leave the check to us."""
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        own = origin.partition("://")[2] == headers.get(b"host", b"").decode("latin-1").lower()
        return not origin or own or origin in self._origins or "*" in self._origins
