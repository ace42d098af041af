"""The `runner` table of an agent: how the worker runs it."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from wakeboard.team.fields import AnyCase, Count, RelativePath, Seconds, Section, Text, fold, fold_key

BOARD_SERVER = "board"  # Our MCP endpoint's name in a CLI's configuration.
VariableName = Annotated[str, StringConstraints(pattern=r"^[^=\x00]+$")]
Argv = Annotated[list[Text], Field(min_length=1)]


class LocalRunner(Section):
    cwd: RelativePath = Field(default=Path(), validate_default=True)
    env: dict[VariableName, Text] = Field(default_factory=dict)
    timeout: Seconds = 3600
    max_concurrent: Count = 1
    workspace: Annotated[Literal["shared", "git-worktree"], AnyCase] = "shared"
    sandbox: Annotated[Literal["private", "workspace", "none"], AnyCase] = "private"
    pass_env: list[VariableName] = Field(default_factory=list)
    writable: list[RelativePath] = Field(default_factory=list)
    hidden: list[RelativePath] = Field(default_factory=list)

    @model_validator(mode="after")
    def _can_hide(self) -> Self:
        if self.hidden and self.sandbox == "none":
            raise ValueError('Nothing can be `hidden` from a run with `sandbox = "none"`.')
        if self.cwd in self.hidden:
            raise ValueError("`hidden` names the runner's own `cwd`.")
        return self


class CommandRunner(LocalRunner):
    kind: Literal["command"]
    argv: Argv
    answer_argv: Argv | None = None
    stdin: Annotated[Literal["message", "briefing"], AnyCase] = "message"


def _http_url(url: str) -> str:
    if urlsplit(url).scheme not in ("http", "https") or not urlsplit(url).hostname:
        raise ValueError(f"{url!r} is not an http:// or https:// URL.")
    return url


HttpUrl = Annotated[Text, AfterValidator(_http_url)]


class McpServer(Section):
    """One of an agent's own MCP servers: a program to start, or an address."""

    command: Text | None = None
    args: list[Text] = Field(default_factory=list)
    env: dict[VariableName, Text] = Field(default_factory=dict)
    url: HttpUrl | None = None
    headers: dict[Text, Text] = Field(default_factory=dict)
    token_env: VariableName | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("Give an MCP server either a `command` or a `url`.")
        if (self.headers or self.token_env) if self.command else (self.args or self.env):
            raise ValueError("`args` and `env` go with a `command`, and `headers` and `token_env` with a `url`.")
        return self


def _server_names(servers: dict[str, McpServer]) -> dict[str, McpServer]:
    for name in servers:
        if name == BOARD_SERVER:
            raise ValueError(f"{name!r} is the name of Wakeboard's own MCP server. Choose another.")
        if not re.fullmatch(r"[A-Za-z0-9]+([_-][A-Za-z0-9]+)*", name):
            raise ValueError(f"{name!r} cannot name an MCP server. Use letters and digits, joined by '-' or '_'.")
    return servers


class CliRunner(LocalRunner):
    idle_timeout: Seconds = 900
    mcp_servers: Annotated[dict[str, McpServer], AfterValidator(_server_names)] = Field(default_factory=dict)
    model: Text | None = None
    max_turns: Count | None = None
    bypass_permissions: bool = False
    args: list[Text] = Field(default_factory=list)


class ClaudeCodeRunner(CliRunner):
    kind: Literal["claude-code"]
    program: Text = "claude"
    allowed_tools: list[Text] = Field(default_factory=list)


CodexTool = Annotated[Literal["shell", "edit", "network", "web-search"], AnyCase]


class CodexRunner(CliRunner):
    kind: Literal["codex"]
    program: Text = "codex"
    allowed_tools: list[CodexTool] = Field(default=["shell", "edit"])


AcpTool = Annotated[Literal["shell", "edit", "web", "other"], AnyCase]
Figure = Annotated[Literal["tokens", "cost"], AnyCase]
# The agents that the worker knows how to set up, each by its program's name, with the usage that it reports.
ACP_PRESETS: dict[str, list[Figure]] = {"gemini": ["tokens"], "opencode": ["tokens", "cost"], "hermes": ["tokens"]}


class AcpRunner(CliRunner):
    kind: Literal["acp"]
    preset: Annotated[Literal["gemini", "opencode", "hermes"], AnyCase] | None = None
    program: Text = Field(default_factory=lambda fields: fields.get("preset") or "")
    allowed_tools: list[AcpTool] = Field(default=["shell", "edit"])
    reports: list[Figure] = Field(default_factory=lambda fields: ACP_PRESETS.get(fields.get("preset") or "", []))

    @model_validator(mode="after")
    def _names_a_program(self) -> Self:
        if not self.program:
            raise ValueError(f"Give an `acp` runner a `program`, or a `preset`: {', '.join(ACP_PRESETS)}.")
        return self


class WebhookRunner(Section):
    kind: Literal["webhook"]
    url: HttpUrl
    secret_env: VariableName


def _fold_kind(table: Any) -> Any:
    """The union reads `kind` before any `Section` has folded it."""
    if not isinstance(table, dict):
        return table
    kinds = {key: value for key, value in table.items() if fold_key(key) == "kind" and isinstance(value, str)}
    if len(kinds) != 1:
        return table
    key, kind = kinds.popitem()
    return {name: value for name, value in table.items() if name != key} | {"kind": fold(kind).replace("_", "-")}


RunnerSpec = Annotated[
    CommandRunner | ClaudeCodeRunner | CodexRunner | AcpRunner | WebhookRunner,
    Field(discriminator="kind"),
    BeforeValidator(_fold_kind),
]
