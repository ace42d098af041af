"""What has been kept aside, for a person to list and prune. This needs neither a worker nor a server."""

import os
import subprocess
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from wakeboard.data_folders import shared_data_folder
from wakeboard.errors import UserError
from wakeboard.repositories import git_folders
from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.aside import KEPT_BRANCHES, aside_folder
from wakeboard.worker.worktrees.git import REPOSITORY_VARIABLES
from wakeboard.worker.worktrees.records import Records
from wakeboard.worker.worktrees.repository import home_in


class Kept(NamedTuple):
    subject: str  # The card or session that it comes from, or else the worktree.
    kind: str  # "files", "branch", or "open" for files that are still in an open card's worktree.
    place: str  # A folder, or a branch.
    checkout: Path
    since: datetime
    paths: tuple[str, ...] = ()
    size: int = 0


def all_kept(data_dir: Path) -> list[Kept]:
    found: list[Kept] = []
    for note in {note for parent in (data_dir, shared_data_folder()) for note in parent.glob("worktrees/*/checkout")}:
        checkout = Path(os.fsdecode(note.read_bytes()))
        if note.parent == home_in(data_dir, checkout):
            found += [*_files(note.parent, checkout), *_branches(checkout)]
    return sorted(found, key=lambda kept: (kept.since, kept.place))


def prune(kept: Kept) -> None:
    if kept.kind == "branch":
        _git(kept.checkout, "branch", "--delete", "--force", kept.place)
    elif kept.kind == "files":
        folder = Path(kept.place)
        files.remove(folder)
        if not any(folder.parent.iterdir()):
            folder.parent.rmdir()


def _files(home: Path, checkout: Path) -> Iterator[Kept]:
    for folder in aside_folder(home).glob("*/*"):
        inside = [Path(place, name) for place, _, names in os.walk(folder) for name in names]
        paths = tuple(sorted(path.name for path in folder.iterdir()))
        size = sum(path.lstat().st_size for path in inside)
        yield Kept(folder.parent.name, "files", str(folder), checkout, _time(folder.stat().st_mtime), paths, size)
    for record in Records(home).all():
        if record.left_out and (folder := home / "trees" / record.worktree).is_dir():
            yield Kept(
                record.subject, "open", str(folder), checkout, _time(folder.stat().st_mtime), (*record.left_out,)
            )


def _branches(checkout: Path) -> Iterator[Kept]:
    if not (checkout / ".git").exists():
        return
    form = "--format=%(refname:lstrip=2) %(committerdate:unix)"
    for line in _git(checkout, "for-each-ref", form, f"refs/heads/{KEPT_BRANCHES}").splitlines():
        branch, seconds = line.split()
        subject = branch.removeprefix(KEPT_BRANCHES).rpartition("-")[0]
        yield Kept(subject, "branch", branch, checkout, _time(int(seconds)))


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _git(checkout: Path, *arguments: str) -> str:
    env = {name: value for name, value in os.environ.items() if name not in REPOSITORY_VARIABLES}
    command = ["git", "-c", "core.hooksPath=/dev/null", f"--git-dir={git_folders(checkout)[0]}", *arguments]
    done = subprocess.run(command, cwd=checkout, env=env, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise UserError(f"git {arguments[0]} failed in {checkout}: {done.stderr.strip()}")
    return done.stdout
