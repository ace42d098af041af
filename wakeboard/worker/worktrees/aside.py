"""Keeping what cannot go on a card's branch, until a person prunes it: files in a folder, and commits on a branch."""

import asyncio
import itertools
import logging
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.git import GitError
from wakeboard.worker.worktrees.repository import Repository, branch_of
from wakeboard.worker.worktrees.status import ABSENT, GITLINK, status_of
from wakeboard.worker.worktrees.working_copy import WorkingCopy

log = logging.getLogger(__name__)
KEPT_BRANCHES = branch_of("kept/")


def aside_folder(home: Path) -> Path:
    return home / "aside"


async def move_aside(repository: Repository, subject: str, root: Path, paths: Iterable[str]) -> Path:
    """Move these paths out of `root`, to a folder that is returned. Nothing that is kept already is overwritten."""
    present = [path for path in sorted({path.rstrip("/") for path in paths}) if _is_there(root, path)]
    folders = (aside_folder(repository.home) / subject / str(number) for number in itertools.count(1))
    target = next(folder for folder in folders if not folder.exists())

    def move() -> None:
        for path in present:
            if _is_there(root, path):  # It may have gone with its folder.
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(root / path, target / path)

    if present:
        await asyncio.to_thread(move)
    return target


def _is_there(root: Path, path: str) -> bool:
    return files.is_inside(root, path) and os.path.lexists(root / path)


async def move_uncommitted_aside(copy: WorkingCopy, subject: str, also: Iterable[str] = ()) -> None:
    """All that differs from HEAD. Of the files that git ignores, only those in `also`."""
    status = await status_of(copy)
    inner = await asyncio.to_thread(lambda: [path for path in copy.inner_repositories() if files.is_folder(path)])
    disposable = tuple(path for path in status.ignored if path.endswith("/"))  # Such as a package that was cloned.
    histories = [name for path in inner if not (name := str(path.relative_to(copy.folder))).startswith(disposable)]
    paths = [*(entry.path for entry in status.changed if entry.mode != ABSENT), *status.untracked, *histories, *also]
    await move_aside(copy.repository, subject, copy.folder, paths)
    if any(entry.mode == GITLINK for entry in status.changed):
        await move_aside(copy.repository, subject, copy.git_dir, ["modules"])  # The submodules' own commits.


async def keep_what_is_new(copy: WorkingCopy, commit: str | None, subject: str) -> None:
    """For a worktree that no card has: keep aside how it differs from `commit`, by default its HEAD."""
    repository = copy.repository
    if not files.is_folder(copy.folder):
        return
    try:
        head = await copy.head() if copy.git_dir.is_dir() else None
    except GitError:
        head = None
    try:
        if not (commit := commit or head):
            raise GitError("Its HEAD is lost.")
        if head and head != commit:
            await keep_commit(repository, subject, head)
        await move_aside(repository, subject, copy.folder, [".git"] * files.is_folder(copy.folder / ".git"))
        copy.repair(commit)
        await copy.detach(commit)
        files.remove(copy.git_dir / "index")
        await copy.git("read-tree", commit)
        await move_uncommitted_aside(copy, subject)
    except GitError as error:
        log.warning("All of %s is kept aside, since git cannot say what is new in it. %s", copy.folder, error)
        await move_aside(repository, subject, copy.folder.parent, [copy.name])


def kept_branch(subject: str, commit: str) -> str:
    return f"{KEPT_BRANCHES}{subject}-{commit[:8]}"


async def keep_commit(repository: Repository, subject: str, commit: str) -> str:
    branch = kept_branch(subject, commit)
    await repository.plumbing("update-ref", "--no-deref", f"refs/heads/{branch}", commit)
    return branch
