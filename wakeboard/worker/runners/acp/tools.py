"""An agent's tools: the MCP servers that it is given, and which of its calls are allowed."""

import os
import re
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from acp.schema import AcpMcpServer, EnvVariable, HttpHeader, HttpMcpServer, McpServerStdio, SseMcpServer

from wakeboard.team.runners import BOARD_SERVER, AcpRunner, McpServer
from wakeboard.worker.run import Run
from wakeboard.worker.runners.coding.events import Event, text_of

Server = HttpMcpServer | SseMcpServer | AcpMcpServer | McpServerStdio
_BRIDGE = Path(__file__).with_name("mcp_bridge.py")
# The entry of `allowed_tools` that each of the protocol's kinds of call needs.
_NEEDS = {"execute": "shell", "edit": "edit", "delete": "edit", "move": "edit", "fetch": "web"}
HARMLESS = ("read", "search", "think")
# The protocol has no field for the MCP server of a call, so each agent words that in its own way.
_MCP_NAMES = (
    r"(?:mcp_+|Tool: )?(?P<server>{servers})(?:_+|[-/:.] ?)(?P<tool>[A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*)",
    r"(?P<tool>[\w-]+) \((?P<server>{servers}) MCP Server\)",
)


def mcp_servers(spec: AcpRunner, run: Run, *, over_http: bool) -> list[Server]:
    if run.is_answer:
        return []
    servers = spec.mcp_servers | {BOARD_SERVER: McpServer(url=f"{run.url}/mcp", token_env="WAKEBOARD_TOKEN")}
    return [_server(name, server, run, over_http=over_http) for name, server in servers.items()]


def _server(name: str, server: McpServer, run: Run, *, over_http: bool) -> Server:
    if server.command:
        command = server.command if os.sep in server.command else shutil.which(server.command, path=run.env.get("PATH"))
        return _program(name, str(run.cwd / command) if command else server.command, server.args, run.env | server.env)
    token = run.env.get(server.token_env or "")
    headers = server.headers | ({"Authorization": f"Bearer {token}"} if token else {})
    if over_http:
        listed = [HttpHeader(name=header, value=value) for header, value in headers.items()]
        return HttpMcpServer(type="http", name=name, url=server.url or "", headers=listed)
    settings = {"WAKEBOARD_MCP_URL": server.url or "", "WAKEBOARD_MCP_HEADERS": text_of(headers)}
    # With -P, it imports nothing from its own folder.
    return _program(name, sys.executable, ["-P", str(_BRIDGE)], run.env | settings)


def _program(name: str, command: str, args: list[str], env: dict[str, str]) -> McpServerStdio:
    # A value that is not UTF-8 cannot be put in a message.
    variables = [EnvVariable(name=key, value=value) for key, value in env.items() if _is_text(key + value)]
    return McpServerStdio(name=name, command=command, args=args, env=variables)


def _is_text(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def mcp_tool(call: Event, servers: Collection[str]) -> tuple[str, str] | None:
    """The server and the tool that a call names, if it is to one of these servers."""
    if call.get("kind") not in (None, "other", *HARMLESS):
        return None  # Its title is a command or a path, which the model chose.
    choices = "|".join(map(re.escape, sorted(servers, key=len, reverse=True)))
    # The id before the title, which in Gemini CLI is "board_read(…)" and would pass for the board's tool "read".
    for field in ("name", "toolCallId", "title"):
        for pattern in _MCP_NAMES:
            if found := re.match(pattern.format(servers=choices), text_of(call.get(field))[:200]):
                return found["server"], found["tool"]
    return None


def allows(spec: AcpRunner, run: Run, tool: str) -> bool:
    return not run.is_answer and (spec.bypass_permissions or tool in spec.allowed_tools)


def allows_call(spec: AcpRunner, run: Run, call: Event) -> bool:
    kind = text_of(call.get("kind"))
    if kind in HARMLESS or mcp_tool(call, [BOARD_SERVER, *spec.mcp_servers]):
        return not run.is_answer
    return allows(spec, run, _NEEDS.get(kind, "other"))
