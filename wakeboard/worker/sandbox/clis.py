"""What each coding CLI gets of its user's state: the settings and the login, but conversations of its own."""

import json
import os
import shutil
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from wakeboard.worker.sandbox.mounts import Mount, empty, readable, writable

_CLAUDE_SETTINGS = """
    settings.json .claude.json CLAUDE.md agents commands hooks local output-styles plugins rules skills
""".split()  # noqa: SIM905
# Besides `projects`, these hold what was typed, pasted, planned or edited in the user's conversations.
_CLAUDE_HISTORY = "history.jsonl debug file-history image-cache paste-cache plans tasks todos".split()  # noqa: SIM905
_CLAUDE_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": ["AWS_*"],
    "CLAUDE_CODE_USE_VERTEX": ["GOOGLE_*", "GCLOUD_*", "CLOUDSDK_*"],
    "CLAUDE_CODE_USE_FOUNDRY": ["AZURE_*"],
}
_CODEX_SETTINGS = "*.toml *.md hooks.json agents packages plugins prompts rules skills".split()  # noqa: SIM905


def claude_home(cwd: Path, env: Mapping[str, str]) -> Path:
    return cwd / (env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME") or Path.home(), ".claude"))


def codex_home(cwd: Path, env: Mapping[str, str]) -> Path:
    return cwd / (env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))


def claude_mounts(home: Path, conversation: Path, *, confined: bool) -> Iterator[Mount]:
    (home / "projects").mkdir(mode=0o700, parents=True, exist_ok=True)
    yield writable(home / "projects", source=conversation)
    if not confined:
        yield from (empty(home / name) for name in _CLAUDE_HISTORY)
        return
    yield empty(home)
    yield writable(home / ".credentials.json")
    yield readable(home.with_name(".claude.json"))
    helpers = [path for path in home.iterdir() if path.is_file() and os.access(path, os.X_OK)]  # As `apiKeyHelper`.
    yield from shown_in(home, [*(home / name for name in _CLAUDE_SETTINGS), *helpers])


def codex_mounts(home: Path, conversation: Path) -> Iterator[Mount]:
    return replaced_home(home, conversation, _CODEX_SETTINGS)


def replaced_home(home: Path, conversation: Path, settings: list[str]) -> Iterator[Mount]:
    """For a CLI that keeps conversations all over its home: the conversation's folder takes the place of all of it."""

    def settings_in(folder: Path) -> list[Path]:
        return [path for path in folder.iterdir() if any(map(path.match, settings))]

    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    yield writable(home, source=conversation)
    # Bubblewrap would follow a link that an earlier run left where a mount goes. Settings that it left go too.
    for left in settings_in(conversation):
        shutil.rmtree(left) if left.is_dir() and not left.is_symlink() else left.unlink()
    yield from shown_in(home, settings_in(home))


def shown_in(home: Path, entries: list[Path]) -> Iterator[Mount]:
    """Each under its own name, though it may be a link, as into a repository of dotfiles."""
    return (readable(entry)._replace(path=home.resolve() / entry.name) for entry in entries)


def claude_variables(home: Path, env: Mapping[str, str]) -> list[str]:
    """The cloud variables that Claude Code needs to reach its model."""
    switches = {**env, **_table(_read(home / "settings.json"), "env")}
    turned_on = [name for name in _CLAUDE_CLOUDS if str(switches.get(name, "")).lower() not in ("", "0", "false")]
    return [pattern for name in turned_on for pattern in _CLAUDE_CLOUDS[name]]


def codex_variables(home: Path) -> list[str]:
    """The variables that Codex's settings name for reaching a model."""
    names: list[object] = []
    for settings in map(_read, home.glob("*.toml")):
        providers = _table(settings, "model_providers")
        for provider in (_table(providers, name) for name in providers):
            names += [provider.get("env_key"), *_table(provider, "env_http_headers").values()]
        if settings.get("model_provider") == "amazon-bedrock":
            names.append("AWS_*")
    return [name for name in names if isinstance(name, str)]


def codex_shared_folders(home: Path, env: Mapping[str, str]) -> list[Path]:
    """Where Codex's own sandbox lets the commands of every run write, besides their working folders."""
    settings = _table(_read(home / "config.toml"), "sandbox_workspace_write")
    roots = settings.get("writable_roots")
    folders = list(roots) if isinstance(roots, list) else []
    if not settings.get("exclude_slash_tmp"):
        folders.append("/tmp")
    if not settings.get("exclude_tmpdir_env_var"):
        folders.append(env.get("TMPDIR"))
    return [Path(folder) for folder in folders if isinstance(folder, str) and Path(folder).is_absolute()]


def _read(path: Path) -> dict[str, Any]:
    """Settings that cannot be read count as none here. The CLI itself says what is wrong with them."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        settings = json.loads(text) if path.suffix == ".json" else tomllib.loads(text)
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _table(settings: Mapping[str, Any], name: str) -> dict[str, Any]:
    table = settings.get(name)
    return table if isinstance(table, dict) else {}
