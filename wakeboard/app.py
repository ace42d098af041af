"""The ASGI application: the store, the clock and every route."""

import asyncio
from collections.abc import AsyncIterator, Sized
from contextlib import aclosing, asynccontextmanager, nullcontext
from datetime import timedelta

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from wakeboard.attachments.endpoint import attachment_routes
from wakeboard.clock.runner import Clock
from wakeboard.dashboard.routes import dashboard_routes
from wakeboard.mcp.endpoint import SdkLoader, mcp_routes
from wakeboard.metrics import Metrics
from wakeboard.models.storage.database import OUTAGES
from wakeboard.models.store import Store
from wakeboard.models.wiring import open_store
from wakeboard.rest.endpoint import rest_routes
from wakeboard.schema.execution import Engine, Limits
from wakeboard.schema.root import schema
from wakeboard.schema.transport.endpoint import graphql_routes
from wakeboard.schema.transport.service import GraphQLService
from wakeboard.settings import Settings
from wakeboard.web.admission import Admission
from wakeboard.web.caller_limits import CallerLimits


def create_app(settings: Settings, connections: Sized, draining: asyncio.Event) -> Starlette:
    """Setting `draining` ends the event streams and waiting tool calls, which would hold up a shutdown."""
    limits = Limits()
    caller_limits = CallerLimits(settings.requests_per_second, settings.max_connections)
    admission = Admission(caller_limits, limits.request_bytes, limits.request_seconds)

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[dict[str, object]]:
        """Yields what needs the running event loop. Each request finds it in its `state`."""
        async with (
            open_store(settings.database_url, settings.redis_url, settings.tuning) as store,
            Clock.running(store, timedelta(seconds=settings.sweep_seconds)),
            aclosing(SdkLoader(draining)) as mcp,
            Metrics.running(store, caller_limits.subscriptions, connections, settings.metrics_token)
            if settings.metrics_token
            else nullcontext() as metrics,
        ):
            graphql = GraphQLService(Engine(schema, limits), store, limits, caller_limits, draining)
            yield {"store": store, "graphql": graphql, "mcp": mcp, "metrics": metrics}

    routes = [
        *graphql_routes(admission, settings.allowed_origins),
        *mcp_routes(admission, settings.allowed_origins),
        *rest_routes(admission),
        *attachment_routes(admission, settings.allowed_origins),
        Route("/healthz", healthz),
        Route("/readyz", readyz),
        *([Route("/metrics", serve_metrics)] if settings.metrics_token else []),
        *dashboard_routes(),
    ]
    return Starlette(routes=routes, lifespan=lifespan)


async def serve_metrics(request: Request) -> Response:
    metrics: Metrics = request.state.metrics
    return await metrics.respond(request)


async def healthz(_: Request) -> JSONResponse:
    return JSONResponse({"ok": True})


async def readyz(request: Request) -> JSONResponse:
    """Ready when PostgreSQL answers. Without Redis everything still works, only later."""
    store: Store = request.state.store
    try:
        async with store.database.connection() as connection:
            database = bool(await connection.fetchval("SELECT true", timeout=5))
    except OUTAGES:
        database = False
    return JSONResponse({"database": database, "redis": store.bus.connected}, 200 if database else 503)
