"""The story of `wakeboard demo --code`, and the throwaway repository in which it plays."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

from wakeboard.demo.coding_agents import PROJECT
from wakeboard.demo.story import Story, scripted
from wakeboard.errors import UserError
from wakeboard.team import Team

_LAND = "wakeboard/landed"
_CARDS = {
    "euros": ("ada", "Say that prices are in euros"),
    "cents": ("ben", "Say that prices are to the cent"),
    "rename": ("cleo", "Rename total to subtotal"),
    "receipt": ("dev", "Add a receipt"),
    "release": ("eve", "Write the release notes"),
}
_OPENING = (
    "Five scripted coders, no model, and a throwaway git repository. Each card gets a worktree and a branch.\n"
    "Two cards edit the same line, so one is sent back with the merge begun. Two others pass the tests alone and fail\n"
    "them together, so one is sent back with the output. A card is done only once it has landed."
)


def landing_code(folder: Path) -> Story:
    for name, text in PROJECT.items():
        (folder / name).write_text(text)
    _git(folder, "init", "--initial-branch=main")
    _git(folder, "add", "--all")
    _git(folder, "commit", "--message", "Open the shop")
    agents = [scripted(name, "wakeboard.demo.coding_agents", role) for role, (name, _) in _CARDS.items()]
    for agent in agents:
        agent["runner"] |= {"cwd": folder, "workspace": "git-worktree"}
    tasks: list[dict[str, object]] = [
        {"key": role, "title": title, "assignee": name} for role, (name, title) in _CARDS.items()
    ]
    tasks[-1]["blocked_by"] = list(_CARDS)[:-1]
    repository = {"path": folder, "base": "main", "check": f"{shlex.quote(sys.executable)} -m unittest", "land": _LAND}
    team = {"agents": [{"name": "lead", "ceo": True}, *agents], "tasks": tasks, "repositories": [repository]}

    def closing() -> str:
        log = _git(folder, "log", "--reverse", "--format=  %h  %<(5)%an %s", f"main..{_LAND}")
        return f"\n{_LAND} now holds these commits, and `git merge {_LAND}` would bring them to main:\n{log.rstrip()}"

    return Story(_OPENING, Team.model_validate(team), worth_reading="ada", closing=closing)


def _git(folder: Path, *arguments: str) -> str:
    """Without the user's settings, which may ask for a signature or run hooks."""
    command = ["git", "-c", "user.name=demo", "-c", "user.email=demo@localhost", *arguments]
    env = {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"}
    try:
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError:
        raise UserError("This demo needs git, which is not on the PATH.") from None
