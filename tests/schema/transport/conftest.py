"""`serve` puts the toy schema behind the real endpoint, real keys and uvicorn, in this process and with any limits."""

import asyncio
import socket
import sys
from contextlib import AsyncExitStack, nullcontext

import pytest
import uvicorn
from starlette.applications import Starlette

from tests.schema.execution import toy
from tests.support.api import Org
from tests.support.waiting import eventually
from wakeboard.models.organizations.commands import create_organization
from wakeboard.schema.execution import Engine, Limits
from wakeboard.schema.transport.endpoint import graphql_routes
from wakeboard.schema.transport.service import GraphQLService
from wakeboard.web.admission import Admission
from wakeboard.web.caller_limits import CallerLimits


@pytest.fixture
def world():
    return toy.reset()


@pytest.fixture
async def serve(store, world):
    async def serve(limits=None, caller_limits=None, allowed_origins=()):
        limits, caller_limits = limits or Limits(), caller_limits or CallerLimits(sys.maxsize)
        serve.service = GraphQLService(Engine(toy.schema, limits), store, limits, caller_limits)
        app = Starlette(
            routes=graphql_routes(
                Admission(caller_limits, limits.request_bytes, limits.request_seconds), allowed_origins
            ),
            lifespan=lambda _: nullcontext({"store": store, "graphql": serve.service}),
        )
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        config = uvicorn.Config(app, log_config=None, ws_per_message_deflate=False, timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        running = asyncio.create_task(server.serve([listener]))
        stack.push_async_callback(asyncio.wait, [running])
        stack.callback(setattr, server, "should_exit", True)
        await eventually(lambda: server.started)
        created = await create_organization(store, "Test")
        return Org(str(created.id), f"http://127.0.0.1:{listener.getsockname()[1]}", created.token)

    serve.store = store
    async with AsyncExitStack() as stack:
        yield serve


@pytest.fixture
async def api(serve):
    return await serve()
