"""OpenCode, as `opencode acp`."""

import json
import secrets
import time
from contextlib import suppress
from pathlib import Path

from wakeboard.worker.run import Run, RunEnding, RunFailed
from wakeboard.worker.runners.acp.process import AcpProcess
from wakeboard.worker.runners.acp.tools import allows
from wakeboard.worker.runners.coding.events import Event, amount, moment, text_of

_PLUGIN = Path(__file__).with_name("opencode_plugin.js")
# Its permissions, by the entry of `allowed_tools` that they need. By default it asks for none of them.
_PERMISSIONS = {"shell": ["bash"], "edit": ["edit"], "web": ["webfetch", "websearch"]}
_LONGEST_WAIT_SECONDS = 60  # Its own back-off stays below this, so a longer wait is the provider's.


class OpenCode(AcpProcess):
    _status: object = None  # Of the model's API, when it last failed.

    def arguments(self) -> list[str]:
        spec, run = self.spec, self.run
        denied = [name for tool in _PERMISSIONS if not allows(spec, run, tool) for name in _PERMISSIONS[tool]]
        denied.append("*" if run.is_answer else "question")
        settings = {
            "denied": denied,
            # A shell reaches other folders anyway, as far as the sandbox lets it.
            "leavesFolder": allows(spec, run, "shell"),
        }
        plugin = run.write_scratch("plugin.js", f"const settings = {json.dumps(settings)};\n{_PLUGIN.read_text()}")
        self.env = {
            "OPENCODE_CONFIG_CONTENT": _with_plugin(run.env.get("OPENCODE_CONFIG_CONTENT") or "{}", plugin, denied),
            "OPENCODE_DISABLE_AUTOUPDATE": "true",
            # It also serves its whole API on loopback, which would otherwise be open to every other run.
            "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(),
        }
        _prepare_project(run)
        return ["acp"]

    def on_notification(self, method: str, params: Event) -> None:
        match method:
            case "_wakeboard/usage":
                self.tally.add_call(params.get("tokens"), params.get("usd"))
            case "_wakeboard/error":
                self._status = params.get("status")
            case "_wakeboard/retry":
                said, retry_at = text_of(params.get("message")), amount(params.get("at"))
                self.run.output.program_line(f"! {said}")
                if retry_at > time.time() + _LONGEST_WAIT_SECONDS:  # It would hold its card and its slot till then.
                    self.interrupt(RunEnding("rate_limited", said, moment(retry_at)))
        super().on_notification(method, params)

    def on_update(self, update: Event) -> None:
        if update.get("sessionUpdate") != "usage_update":  # The plugin has told us that cost already.
            super().on_update(update)

    def on_turn_end(self, usage: Event) -> None:
        """Its figures are those of the turn's last reply alone."""

    def fail_with(self, code: object, said: str) -> None:
        super().fail_with(self._status or code, said)


def _prepare_project(run: Run) -> None:
    """It writes this file in each `.opencode` folder that lacks it, and will not start if the folder is read-only."""
    top = run.worktree.folder if run.worktree else run.cwd
    for folder in (run.cwd, *run.cwd.parents):
        if folder.is_relative_to(top) and not (folder / ".opencode").is_symlink():
            with suppress(OSError), (folder / ".opencode/.gitignore").open("x") as file:
                file.write("node_modules\npackage.json\npackage-lock.json\nbun.lock\n.gitignore\n")


def _with_plugin(content: str, plugin: Path, denied: list[str]) -> str:
    """The denials are here too, so that they hold even where plugins are turned off."""
    try:
        config = json.loads(content)
        permission = config.get("permission", {})
        rules = ({"*": permission} if isinstance(permission, str) else permission) | dict.fromkeys(denied, "deny")
        return json.dumps(config | {"plugin": [*config.get("plugin", []), plugin.as_uri()], "permission": rules})
    except (ValueError, TypeError, AttributeError) as error:
        raise RunFailed("cannot_start", f"OPENCODE_CONFIG_CONTENT must hold settings in plain JSON: {error}") from None
