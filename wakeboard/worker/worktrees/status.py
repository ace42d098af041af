"""What git sees in a worktree, read from `git status --porcelain=v2`."""

from dataclasses import dataclass, field
from typing import NamedTuple

from wakeboard.globs import paths_within
from wakeboard.worker.worktrees.git import GitError, split_paths
from wakeboard.worker.worktrees.working_copy import WorkingCopy

GITLINK, ABSENT = "160000", "000000"


class Changed(NamedTuple):
    path: str
    mode: str  # Of the file that is there now.
    blob: str  # What HEAD has for it.
    submodule: str  # "N..." for a file. Else "S", and a letter each for a new commit, edits and untracked files.
    is_unmerged: bool


@dataclass
class Status:
    changed: list[Changed] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)  # A nested repository ends with a slash.
    ignored: list[str] = field(default_factory=list)  # So does a folder.

    @property
    def unmerged(self) -> list[str]:
        return [entry.path for entry in self.changed if entry.is_unmerged]


def is_bytecode(path: str) -> bool:
    """Running a test writes it, and in a project with no .gitignore every two cards would conflict over it."""
    return path.endswith(".pyc") and "__pycache__" in path.split("/")


async def status_of(copy: WorkingCopy) -> Status:
    """The `keep` paths are left out, whether or not git ignores them."""
    return await _read(copy, "status", "--ignored=matching")


async def is_clean(copy: WorkingCopy, commit: str) -> bool:
    """Whether it is a sound checkout of this commit, with nothing else in it but ignored files and the `keep` paths.

    A start waits for this. Not asking for ignored files lets git skip each folder whose time has not changed.
    """
    cached = ["-c", "core.untrackedCache=true", "-c", "status.showUntrackedFiles=all"]
    try:
        return copy.is_at_rest(commit) and await _read(copy, *cached, "status") == Status()
    except GitError:
        return False


async def _read(copy: WorkingCopy, *command: str) -> Status:
    options = ["--untracked-files=all", "--no-renames", "--ignore-submodules=none"]
    status, keep = Status(), copy.repository.spec.keep
    for line in split_paths(await copy.git(*command, "--porcelain=v2", "-z", "--no-ahead-behind", *options)):
        if line[0] == "1":
            _, _, submodule, _, _, mode, blob, _, path = line.split(" ", 8)
            status.changed.append(Changed(path, mode, blob, submodule, is_unmerged=False))
        elif line[0] == "u":
            _, _, submodule, _, _, _, mode, _, blob, _, path = line.split(" ", 10)
            status.changed.append(Changed(path, mode, blob, submodule, is_unmerged=True))
        elif line[0] in "?!" and not paths_within([line[2:].rstrip("/")], keep):
            (status.untracked if line[0] == "?" and not is_bytecode(line[2:]) else status.ignored).append(line[2:])
    return status
