"""Where a team file comes from, and whether two files come from the same place."""

import hashlib
import os
import re
import subprocess
from pathlib import Path

from wakeboard.client.team_files import TeamFile
from wakeboard.repositories import checkout_of
from wakeboard.team.spec import Team

_MOST_ROOTS = 5


def origin_of(team: Team) -> TeamFile:
    path = team.source.path
    if path is None:
        return TeamFile(team.name, "", "", [])
    path = path.resolve()
    if checkout := checkout_of(path.parent):
        return TeamFile(team.name, _text(checkout.home), _text(path.relative_to(checkout.top)), _ancestry(checkout.top))
    return TeamFile(team.name, _text(path.parent), _text(Path(path.name)), [])


def are_related(one: TeamFile, other: TeamFile) -> bool:
    """Whether they come from one repository, or from clones of one. Without commits to go by, a shared name will do."""
    if one.repository == other.repository or _place(one) == _place(other):
        return True
    if one.ancestry and other.ancestry:
        return not set(one.ancestry).isdisjoint(other.ancestry)
    return _have_one_name(one, other)


def are_same_file(one: TeamFile, other: TeamFile) -> bool:
    return are_related(one, other) and (_have_one_name(one, other) or one.path == other.path)


def describe(team_file: TeamFile) -> str:
    return str(_place(team_file))


def _place(team_file: TeamFile) -> Path:
    return Path(team_file.repository, team_file.path)


def _have_one_name(one: TeamFile, other: TeamFile) -> bool:
    return one.team is not None and one.team == other.team


def _ancestry(top: Path) -> list[str]:
    """Its first commits and, since a shallow clone lacks those, a hash of the owner and name in its remote's URL."""
    found = _git(top, "rev-list", "--max-parents=0", "HEAD", "--").split()[-_MOST_ROOTS:]
    if remote := _git(top, "config", "--get", "remote.origin.url"):
        owner_and_name = re.split("[/:]", remote.lower().rstrip("/").removesuffix(".git"))[-2:]
        found.append(hashlib.sha256("/".join(owner_and_name).encode()).hexdigest())
    return found


def _git(top: Path, *arguments: str) -> str:
    """Empty if git cannot say, as when there is no commit yet or git is not installed."""
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(["git", "-C", top, *arguments], env=env, stdin=subprocess.DEVNULL, capture_output=True)
    except FileNotFoundError:
        return ""
    return done.stdout.decode(errors="replace").strip()


def _text(path: Path) -> str:
    return bytes(path).decode(errors="backslashreplace")
