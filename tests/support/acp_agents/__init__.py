"""ACP agents: a scripted one, and the real Gemini CLI and OpenCode with homes of their own and only the mock model."""

import json
import os
import platform
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.node import node, npm_packages

PRESETS = ["gemini", "opencode"]
each_preset = pytest.mark.parametrize("preset", PRESETS)
MICRO_USD_PER_REPLY = 1500  # OpenCode's, at the prices below.

_GEMINI_SETTINGS = {
    "model": {"name": "gemini-2.5-flash"},  # Otherwise it asks a model which model to use.
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}


def scripted_runner(turn, *, start="", **options):
    """A runner for scripted.py, which runs the code `start` first, and the code `turn` for each prompt."""
    arguments = ["-S", str(Path(__file__).with_name("scripted.py")), textwrap.dedent(start), textwrap.dedent(turn)]
    return {"kind": "acp", "program": sys.executable, "args": arguments, **options}


def preset_runner(preset, model, home, /, **options):
    """An agent's `runner` table. Run it from a worker whose own environment is empty, as `Crew.start_worker` does."""
    packages = npm_packages(Path(__file__).with_name("package.json"))
    env = {"HOME": str(home), "PATH": f"{Path(node()).parent}{os.pathsep}{os.defpath}"}
    if preset == "gemini":
        program = packages / ".bin/gemini"
        _write(home / ".gemini/settings.json", _GEMINI_SETTINGS)
        env |= {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": "mock"}
    else:
        # The package's install script, which we do not run, would link this platform's program into place.
        machine = "x64" if platform.machine() == "x86_64" else "arm64"
        program = packages / f"opencode-{sys.platform}-{machine}/bin/opencode"
        prices = {"cost": {"input": 1, "output": 10}, "limit": {"context": 200_000, "output": 8000}}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{model.url}/v1", "apiKey": "mock"}}
        settings = {"model": "mock/first", "enabled_providers": ["mock"], "autoupdate": False}
        settings["provider"] = {"mock": provider | {"models": {"first": prices, "second": prices}}}
        _write(home / ".config/opencode/opencode.json", settings | {"$schema": "https://opencode.ai/config.json"})
        env |= {f"OPENCODE_DISABLE_{name}": "true" for name in ("MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")}
        env |= {"npm_config_offline": "true", "npm_config_registry": model.url}  # It installs a package for plugins.
    return {"kind": "acp", "preset": preset, "program": str(program), **options, "env": env | options.get("env", {})}


def _write(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))
