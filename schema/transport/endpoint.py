"""The routes at /graphql. The lifespan's state must hold a `GraphQLService` as `graphql`."""

from collections.abc import Collection

from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.types import Receive, Scope, Send
from starlette.websockets import WebSocketClose

from wakeboard.schema.transport import http
from wakeboard.schema.transport.websocket import WebSocketHandler
from wakeboard.web.admission import Admission
from wakeboard.web.origins import OriginCheck


def graphql_routes(admission: Admission, allowed_origins: Collection[str]) -> list[BaseRoute]:
    """`allowed_origins` are the other sites whose pages may call the API, or "*" for any."""
    cors = Middleware(
        CORSMiddleware,
        allow_origins=list(allowed_origins),
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Retry-After", "Idempotency-Replayed", "X-Request-Id"],
    )
    middleware = [Middleware(http.Negotiation), admission.middleware(http.error_response)]
    return [
        Route("/graphql", http.Endpoint(), middleware=[cors, *middleware] if allowed_origins else middleware),
        WebSocketRoute("/graphql", OriginCheck(_serve_websocket, allowed_origins, WebSocketClose())),
    ]


async def _serve_websocket(scope: Scope, receive: Receive, send: Send) -> None:
    await WebSocketHandler(scope["state"]["graphql"], scope, receive, send).serve()
