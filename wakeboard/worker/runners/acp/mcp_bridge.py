"""A program that offers an HTTP MCP server on standard input and output, the one way that every ACP agent supports.

The agent starts it, inside the run's sandbox. It imports nothing of Wakeboard's.
"""

import asyncio
import json
import os
import sys
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client
from mcp.server.stdio import stdio_server


async def _forward(source: Any, sink: Any) -> None:
    async for message in source:
        if isinstance(message, Exception):
            print(repr(message), file=sys.stderr)
        else:
            await sink.send(message)


async def _bridge(url: str, headers: dict[str, str]) -> None:
    async with (
        # No limit on reading, since `delegate` waits for a whole run.
        httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(30, read=None)) as http,
        streamable_http_client(url, http_client=http) as (from_server, to_server),
        stdio_server() as (from_agent, to_agent),
        to_agent,
    ):
        answering = asyncio.create_task(_forward(from_server, to_agent))
        await _forward(from_agent, to_server)
        answering.cancel()


if __name__ == "__main__":
    asyncio.run(_bridge(os.environ["WAKEBOARD_MCP_URL"], json.loads(os.environ["WAKEBOARD_MCP_HEADERS"])))
