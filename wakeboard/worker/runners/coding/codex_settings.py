"""The settings of a Codex thread. Their names are dotted paths into Codex's `config.toml`."""

import json
import tomllib
from argparse import ArgumentError, ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from wakeboard.team.runners import BOARD_SERVER, CodexRunner, McpServer
from wakeboard.worker.process import Input
from wakeboard.worker.run import Run, RunFailed
from wakeboard.worker.runners.coding.events import Event, table
from wakeboard.worker.runners.coding.prompts import system_prompt
from wakeboard.worker.sandbox.codex_placeholders import root_markers

_ALWAYS: Event = {
    "agents.enabled": False,  # Codex's own sub-agents spend outside this thread's totals.
    "features.apps": False,  # These two bring the user's own tools.
    "features.plugins": False,
    "features.goals": False,  # These two promise the model a later turn, which a run does not have.
    "features.sleep_tool": False,
    "features.unbounded_connection_retries": False,  # A run would wait for an absent API until its timeout.
    "features.instant_interrupt": False,  # A message must wait for the tool call that is under way.
    "mcp_optional_startup_grace_ms": 30_000,  # Otherwise the model starts without a slow server's tools.
    "tools.experimental_request_user_input.enabled": False,
}
# Codex has no switch for "no tools". They come from its features, its MCP servers and its catalogue of models.
_TOOL_FEATURES = ("browser_use", "computer_use", "hooks", "image_generation", "shell_tool", "view_image")
_NO_TOOLS: Event = {f"features.{name}": False for name in _TOOL_FEATURES}
_NO_TOOLS |= {"tools.update_plan.enabled": False, "web_search": "disabled"}
_MODEL_WITHOUT_TOOLS: Event = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
    "tool_mode": None,
}
_GIT_IS_READ_ONLY = "You can read git's history but not change it: `git add`, `commit` and `merge` fail here."


class CodexSettings:
    def __init__(self, spec: CodexRunner, run: Run) -> None:
        self._spec, self._run = spec, run
        parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
        parser.add_argument("-p", "--profile")
        parser.add_argument("-c", "--config", action="append", default=[])
        try:
            known, self._other_arguments = parser.parse_known_args(spec.args)
        except ArgumentError as error:
            raise RunFailed("cannot_start", f"The runner's `args` are incomplete: {error}.") from None
        self._overrides = [part for setting in known.config for part in ("-c", setting)]
        # The app server takes no profile, so the thread is given the profile's settings.
        self._profile = self._read_profile(known.profile) if known.profile else {}
        self._overridden = {setting.partition("=")[0].strip() for setting in known.config}

    async def command(self) -> list[str]:
        argv = [self._spec.program, "app-server", *self._overrides, *self._other_arguments]
        if self._run.env.get("CODEX_API_KEY"):  # Logging in with it must not replace the user's stored login.
            argv += ["-c", 'cli_auth_credentials_store="ephemeral"']
        if self._run.is_answer:
            argv += ["-c", f"model_catalog_json={json.dumps(str(await self._plain_catalogue()), ensure_ascii=False)}"]
        return argv

    def thread(self, users: Event) -> Event:
        """The parameters that start or resume the thread. `users` is the configuration that Codex has found."""
        spec, run = self._spec, self._run
        config = {name: value for name, value in _dotted(self._profile) if name not in self._overridden} | _ALWAYS
        config = {name: value for name, value in config.items() if name.partition(".")[0] != "mcp_servers"}
        config["mcp_servers"] = self._servers(table(users.get("mcp_servers")))
        if users.get("project_root_markers") in (None, [".git"]) and (markers := root_markers(run.cwd)):
            config.setdefault("project_root_markers", markers)
        instructions = system_prompt(run)
        if run.is_answer:
            config, mode = config | _NO_TOOLS, "read-only"
        else:
            config["features.shell_tool"] = "shell" in spec.allowed_tools
            config["sandbox_workspace_write.network_access"] = "network" in spec.allowed_tools
            config["web_search"] = "live" if "web-search" in spec.allowed_tools else "disabled"
            mode = self._sandbox_mode()
            if mode == "workspace-write" or spec.sandbox == "workspace":
                instructions += f"\n\n{_GIT_IS_READ_ONLY}"
        thread = {"model": spec.model, "approvalPolicy": "never"}
        thread["developerInstructions"] = instructions
        if mode == "danger-full-access" or not (denied := _denied_paths(users, self._profile)):
            return thread | {"sandbox": mode, "config": config}
        # Naming a mode would discard the user's permission profile, and with it what that hides.
        base = ":workspace" if mode == "workspace-write" else ":read-only"
        network = {"enabled": mode == "workspace-write" and "network" in spec.allowed_tools}
        config["permissions.wakeboard"] = {"extends": base, "filesystem": denied, "network": network}
        return thread | {"config": config | {"default_permissions": "wakeboard"}}

    def _sandbox_mode(self) -> str:
        spec = self._spec
        if spec.bypass_permissions or spec.sandbox == "workspace":  # Ours then takes the place of Codex's own.
            return "danger-full-access"
        return "workspace-write" if "edit" in spec.allowed_tools else "read-only"

    def _servers(self, users: Event) -> Event:
        # This table replaces what `args` say of servers, so each one that is turned off needs its address again.
        servers: Event = {
            name: {key: server[key] for key in ("command", "url") if table(server).get(key)} | {"enabled": False}
            for name, server in users.items()
        }
        if self._run.is_answer:
            return servers
        servers |= {name: self._server(server) for name, server in self._spec.mcp_servers.items()}
        board = self._server(McpServer(url=f"{self._run.url}/mcp", token_env="WAKEBOARD_TOKEN"))
        # `delegate` waits for a whole run.
        return servers | {BOARD_SERVER: board | {"required": True, "tool_timeout_sec": self._spec.timeout}}

    def _server(self, server: McpServer) -> Event:
        table: Event = {
            "enabled": True,
            "default_tools_approval_mode": "approve",
            # Otherwise current models must search for the tools, and poll a long call at a turn each time.
            "omit_tools_from": ["deferred", "code_mode"],
        }
        if server.command:
            inherited = [name for name in self._run.env if name not in server.env]
            return table | {"command": server.command, "args": server.args, "env": server.env, "env_vars": inherited}
        token = {"bearer_token_env_var": server.token_env} if server.token_env else {}
        return table | {"url": server.url, "http_headers": server.headers} | token

    def _read_profile(self, name: str) -> Event:
        env = self._run.env
        home = self._run.cwd / (env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))
        path = home / f"{name}.config.toml"
        try:
            return tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise RunFailed("cannot_start", f"Cannot read the Codex profile {path}: {error}") from None

    async def _plain_catalogue(self) -> Path:
        """Codex's catalogue of models, without the tools that each brings."""
        run, listing = self._run, bytearray()
        argv = [self._spec.program, *self._overrides, "debug", "models"]
        await run.execute(argv, stdin=Input(), stdout=listing.extend, stderr=run.output.program_stream())
        try:
            models = [model | _MODEL_WITHOUT_TOOLS for model in json.loads(listing)["models"]]
        except (ValueError, TypeError, KeyError):
            raise RunFailed("cannot_start", f"Codex could not list its models: {run.log.recent()}") from None
        return run.write_scratch("models.json", json.dumps({"models": models}))


def _dotted(settings: Event, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in settings.items():
        if isinstance(value, dict) and not any("." in key for key in value):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _denied_paths(users: Event, profile: Event) -> Event:
    """The `deny` rules of the user's permission profile, and of those that it extends."""
    known = table(users.get("permissions")) | table(profile.get("permissions"))
    name = profile.get("default_permissions") or users.get("default_permissions")
    denied: Event = {}
    while permissions := table(known.pop(str(name), None)):
        for path, rule in table(permissions.get("filesystem")).items():
            if below := {glob: "deny" for glob, access in table(rule).items() if access in ("deny", "none")}:
                denied[path] = below | table(denied.get(path))
            elif rule in ("deny", "none"):
                denied[path] = "deny"
        name = permissions.get("extends")
    return denied
