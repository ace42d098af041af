"""The protocol itself, spoken by the official SDK. The endpoint imports this when the first client arrives."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from itertools import count
from typing import Any

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Receive, Scope, Send

from wakeboard.mcp.calls import Result, call, failure
from wakeboard.mcp.tools import BY_NAME, TOOLS
from wakeboard.models import text
from wakeboard.models.errors import Unavailable
from wakeboard.web.admission import Admitted

# Clients give up on a call that makes no progress for a minute or more.
PROGRESS_SECONDS = 10.0

Context = ServerRequestContext[Any]


class Sdk:
    def __init__(self, draining: asyncio.Event) -> None:
        logging.getLogger("mcp").setLevel(logging.WARNING)  # At INFO it logs every request.
        self._draining = draining
        server: Server[Any] = Server(
            "wakeboard",
            version=version("wakeboard"),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            # No argument travels in a header. Without this, the SDK lists the tools on each call to find that out.
            get_tool_input_schema=lambda _: None,
        )
        # The route checks Origin. The SDK's own check would also need a list of every host name that we are given.
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._plain, self._streaming = (
            StreamableHTTPSessionManager(server, stateless=True, json_response=as_json, security_settings=any_host)
            for as_json in (True, False)
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._plain.run(), self._streaming.run():
            yield

    async def serve(self, stream: bool, scope: Scope, receive: Receive, send: Send) -> None:
        manager = self._streaming if stream else self._plain
        await manager.handle_request(scope, receive, send)

    async def _list_tools(self, context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        admitted: Admitted = _scope_of(context)["admitted"]
        caller = admitted.caller
        fitting = [tool.listing_for(caller) for tool in TOOLS if await tool.is_for(admitted.store, caller)]
        return types.ListToolsResult.model_validate({"tools": fitting})

    async def _call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        tool = BY_NAME.get(params.name)
        if tool is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no tool {text.quoted(params.name)}.")
        scope = _scope_of(context)
        admitted: Admitted = scope["admitted"]
        work = call(admitted.store, admitted.caller, tool, scope["tool_arguments"] or params.arguments or {})
        result = await (self._keep_alive(context, asyncio.create_task(work)) if tool.waits else work)
        return types.CallToolResult.model_validate(result)

    async def _keep_alive(self, context: Context, work: asyncio.Task[Result]) -> Result:
        """Reports progress while `work` runs. The SDK's pings keep proxies from timing out, but not clients."""
        draining = asyncio.create_task(self._draining.wait())
        try:
            for beat in count(1):
                done, _ = await asyncio.wait([work, draining], timeout=PROGRESS_SECONDS, return_when="FIRST_COMPLETED")
                if done:
                    break
                await context.session.report_progress(beat, message="Still waiting.")
            if work.done():
                return work.result()
            return failure(Unavailable.code, "The server is restarting. Repeat this call to go on waiting.")
        finally:
            work.cancel()
            draining.cancel()


def _scope_of(context: Context) -> Scope:
    assert context.request is not None
    scope: Scope = context.request.scope
    return scope
