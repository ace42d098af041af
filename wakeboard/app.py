"""The ASGI application: the store, the clock and every route."""

from collections.abc import AsyncIterator, Sized
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import BaseRoute, Route, WebSocketRoute

from wakeboard.clock.runner import Clock
from wakeboard.dashboard.routes import dashboard_routes
from wakeboard.mcp import McpEndpoint
from wakeboard.metrics import Metrics
from wakeboard.models.storage.database import OUTAGES
from wakeboard.models.store import Store
from wakeboard.models.wiring import open_store
from wakeboard.rest import RestEndpoint
from wakeboard.schema.root import schema
from wakeboard.schema.transport import GraphQLEndpoint, Shares
from wakeboard.settings import Settings


def create_app(settings: Settings, connections: Sized) -> Starlette:
    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with (
            open_store(settings.database_url, settings.redis_url, settings.tuning) as store,
            Clock.running(store, timedelta(seconds=settings.sweep_seconds)),
            AsyncExitStack() as optional,
        ):
            shares = Shares(settings.requests_per_second, settings.max_connections)
            graphql = GraphQLEndpoint(schema, store, shares=shares, allowed_origins=settings.allowed_origins)
            app.state.store, app.state.graphql = store, graphql
            # These need the store, which needs the running event loop.
            app.router.routes[:0] = [Route("/graphql", graphql), WebSocketRoute("/graphql", graphql)]
            app.state.mcp = await optional.enter_async_context(McpEndpoint.running(store, shares))
            app.router.routes.insert(2, Route("/mcp", app.state.mcp))
            app.router.routes.insert(2, Route("/v1/{path:path}", RestEndpoint(store, shares)))
            if settings.metrics_token:
                measuring = Metrics.running(store, shares.subscriptions, connections, settings.metrics_token)
                app.router.routes.insert(2, Route("/metrics", (await optional.enter_async_context(measuring)).respond))
            yield

    routes: list[BaseRoute] = [Route("/healthz", healthz), Route("/readyz", readyz), *dashboard_routes()]
    return Starlette(routes=routes, lifespan=lifespan)


async def healthz(_: Request) -> JSONResponse:
    return JSONResponse({"ok": True})


async def readyz(request: Request) -> JSONResponse:
    """Ready when PostgreSQL answers. Without Redis everything still works, only later."""
    store: Store = request.app.state.store
    try:
        async with store.database.connection() as connection:
            database = bool(await connection.fetchval("SELECT true", timeout=5))
    except OUTAGES:
        database = False
    return JSONResponse({"database": database, "redis": store.bus.connected}, 200 if database else 503)
