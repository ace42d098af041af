"""The arguments and settings that Claude Code is started with."""

import json
from pathlib import Path

from wakeboard.team.runners import BOARD_SERVER, ClaudeCodeRunner, McpServer
from wakeboard.worker.run import Run, RunFailed
from wakeboard.worker.runners.coding.events import Event, table

_STREAMING = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
# Each promises the model a later turn, which a run does not have.
_WAKE_UP_TOOLS = ("ScheduleWakeup", "CronCreate", "CronDelete", "CronList", "Monitor", "RemoteTrigger", "Workflow")
# The user's settings that say how to reach a model. Their allow rules, hooks and plugins are for their own work.
_KEPT_SETTINGS = {"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "env"}
_KEPT_SETTINGS |= {"model", "modelOverrides", "effortLevel", "forceLoginMethod", "forceLoginOrgUUID"}


def run_arguments(spec: ClaudeCodeRunner, run: Run) -> list[str]:
    servers = {name: _server(server) for name, server in spec.mcp_servers.items()} | {BOARD_SERVER: _board(spec, run)}
    # In files, since they can hold secrets, which arguments would show to `ps`.
    mcp_config = run.write_scratch("mcp.json", json.dumps({"mcpServers": servers}))
    settings = run.write_scratch("settings.json", json.dumps(_users_settings(run)))
    arguments = [*_STREAMING, "--replay-user-messages", "--system-prompt-snapshot", "off"]
    arguments += ["--setting-sources", "project", "--settings", str(settings)]
    arguments += ["--strict-mcp-config", "--mcp-config", str(mcp_config)]
    arguments += ["--allowedTools", *(f"mcp__{name}" for name in servers), *spec.allowed_tools]
    arguments += ["--disallowedTools", *_WAKE_UP_TOOLS]
    arguments += ["--permission-mode", "bypassPermissions" if spec.bypass_permissions else "dontAsk"]
    if spec.model:
        arguments += ["--model", spec.model]
    if spec.max_turns:
        arguments += ["--max-turns", str(spec.max_turns)]
    if run.remaining.micro_usd is not None:
        arguments += ["--max-budget-usd", f"{max(run.remaining.micro_usd, 1) / 1_000_000:.6f}"]
    return arguments + spec.args


def answer_arguments(spec: ClaudeCodeRunner) -> list[str]:
    arguments = [*spec.args, *_STREAMING]
    arguments += ["--tools", "", "--disallowedTools", "mcp__*", "--strict-mcp-config", "--safe-mode"]
    arguments += ["--permission-mode", "dontAsk", "--max-turns", "1", "--no-session-persistence"]
    return arguments + (["--model", spec.model] if spec.model else [])


def _board(spec: ClaudeCodeRunner, run: Run) -> Event:
    return _server(McpServer(url=f"{run.url}/mcp", token_env="WAKEBOARD_TOKEN")) | {
        "alwaysLoad": True,  # Otherwise the tools hide behind a search step.
        "timeout": max(1000, min(round(spec.timeout * 1000), 2**31 - 1)),  # `delegate` waits for a whole run.
    }


def _server(server: McpServer) -> Event:
    if server.command:
        return {"type": "stdio", "command": server.command, "args": server.args, "env": server.env}
    # Claude Code expands the variable itself, so the token is written nowhere.
    authorization = {"Authorization": f"Bearer ${{{server.token_env}}}"} if server.token_env else {}
    return {"type": "http", "url": server.url, "headers": server.headers | authorization}


def _users_settings(run: Run) -> Event:
    folder = run.cwd / (run.env.get("CLAUDE_CONFIG_DIR") or Path(run.env.get("HOME") or Path.home(), ".claude"))
    path = folder / "settings.json"
    try:
        settings = table(json.loads(path.read_bytes() or b"{}"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:  # To go on would drop the user's deny rules in silence.
        raise RunFailed("cannot_start", f"Cannot read Claude Code's settings in {path}: {error}") from None
    forbidden = {name: rules for name, rules in table(settings.get("permissions")).items() if name in ("deny", "ask")}
    return {name: value for name, value in settings.items() if name in _KEPT_SETTINGS} | {"permissions": forbidden}
