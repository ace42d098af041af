"""The real `claude` and `codex`, each with a home of its own and the mock model as its only model."""

import os
from pathlib import Path

import pytest

from tests.support.node import npm_packages

KINDS = ["claude-code", "codex"]
each_cli = pytest.mark.parametrize("kind", KINDS)
SHELL_TOOLS = {"claude-code": ["Bash"], "codex": ["shell", "edit"]}
# A name from Codex's catalogue. With an unknown one, it offers its tools as it does to no current model.
CODEX_MODEL = "gpt-6.3-astra"

_CODEX_CONFIG = """
model = "{model}"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
# Its own sandbox makes `.git` and other placeholders in each writable folder, and leaves them there if it is killed.
sandbox_workspace_write.exclude_slash_tmp = true
features = {{ plugins = false, remote_plugin = false, apps = false, daemon_auto_start = false, daemon_updates = false }}

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def cli_runner(kind, model, home, /, **options):
    """An agent's `runner` table. Run it from a worker whose own environment is empty, as `Crew.start_worker` does."""
    packages = npm_packages(Path(__file__).with_name("package.json"))
    home.mkdir(parents=True, exist_ok=True)
    env = {"HOME": str(home)}
    if kind == "claude-code":
        # The package's install script, which we do not run, would link this platform's program into place.
        program = min(packages.glob("@anthropic-ai/claude-code-*/claude"), key=lambda path: len(os.fspath(path)))
        env |= {"ANTHROPIC_BASE_URL": model.url, "CLAUDE_CODE_MAX_RETRIES": "0"}
        env["CLAUDE_CODE_OAUTH_TOKEN"] = "mock"  # A subscription, since only that has usage limits.
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        if options.get("sandbox") != "workspace":  # That has a /tmp of its own.
            env["CLAUDE_CODE_TMPDIR"] = str(home)
    else:
        program = next(packages.glob("@openai/codex-*/vendor/*/bin/codex"))
        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex/config.toml").write_text(_CODEX_CONFIG.format(url=model.url, model=CODEX_MODEL))
    return {"kind": kind, "program": str(program), **options, "env": env | options.get("env", {})}
