"""Where the ACP agents that have a `preset` keep their user's state, and what a run gets of it."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from wakeboard.team.runners import ACP_PRESETS
from wakeboard.worker.sandbox.clis import claude_home, codex_home, replaced_home, shown_in
from wakeboard.worker.sandbox.credentials import home_folders
from wakeboard.worker.sandbox.mounts import Mount, empty

_USUAL_HOMES = (".claude", ".codex", ".gemini", ".local/share/opencode", ".hermes")
_MOVING_VARIABLES = ("GEMINI_CLI_HOME", "XDG_DATA_HOME", "HERMES_HOME")


class AgentState(NamedTuple):
    home: Path  # It holds conversations, so the run's conversation folder takes its place.
    settings: str  # Patterns for what is shown in there, read-only.
    login: str  # The file in there that is kept in step with the user's.
    variables: tuple[str, ...]  # The cloud variables that it needs to reach its model.
    emptied: tuple[Path, ...] = ()  # More folders with what the user has typed.
    layered: tuple[Path, ...] = ()  # Folders that it must be able to add to, even where the user's files are read-only.


def state_of(preset: str, cwd: Path, env: Mapping[str, str]) -> AgentState:
    def folder(variable: str, usual: str) -> Path:
        return cwd / (env.get(variable) or Path(env.get("HOME") or Path.home(), usual))

    if preset == "gemini":
        vertex = env.get("GOOGLE_GENAI_USE_VERTEXAI", "").lower() in ("1", "true")
        return AgentState(
            home=folder("GEMINI_CLI_HOME", "") / ".gemini",
            settings="settings.json *.md .env gemini-credentials.json acknowledgments agents commands policies skills",
            login="oauth_creds.json",
            variables=("GOOGLE_*", "GCLOUD_*", "CLOUDSDK_*")
            if vertex
            else ("GOOGLE_API_KEY", "GOOGLE_GEMINI_*", "GOOGLE_GENAI_*", "GOOGLE_CLOUD_PROJECT*"),
        )
    if preset == "opencode":
        return AgentState(
            home=folder("XDG_DATA_HOME", ".local/share") / "opencode",
            settings="",
            login="auth.json",
            variables=("GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
            emptied=(folder("XDG_STATE_HOME", ".local/state") / "opencode",),
            layered=(
                folder("XDG_CONFIG_HOME", ".config") / "opencode",
                folder("XDG_CACHE_HOME", ".cache") / "opencode",
            ),
        )
    return AgentState(
        home=folder("HERMES_HOME", ".hermes"),
        settings="config.yaml .env SOUL.md bin hermes-agent node skills",  # Its installer puts the program there too.
        login="auth.json",
        variables=("GOOGLE_API_KEY",),
    )


def state_folders(cwd: Path, env: Mapping[str, str]) -> set[Path]:
    """Wherever any coding CLI may keep the user's logins and conversations."""
    usual = {home / name for home in home_folders(env) for name in _USUAL_HOMES}
    moved = {find(cwd, each) for find in (claude_home, codex_home) for each in (env, os.environ)}
    if any(name in each for name in _MOVING_VARIABLES for each in (env, os.environ)):
        moved |= {state_of(preset, cwd, each).home for preset in ACP_PRESETS for each in (env, os.environ)}
    return usual | moved


def agent_mounts(state: AgentState, conversation: Path, *, confined: bool) -> Iterator[Mount]:
    yield from replaced_home(state.home, conversation, state.settings.split())
    for folder in (*state.emptied, *(state.layered if confined else ())):
        folder.mkdir(parents=True, exist_ok=True)
        yield empty(folder)
    for folder in state.layered if confined else ():
        # An empty folder is left out, so that the program can fill its own.
        entries = [entry for entry in folder.iterdir() if not entry.is_dir() or any(entry.iterdir())]
        yield from shown_in(folder, entries)
