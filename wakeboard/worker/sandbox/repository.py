"""What of a git repository a program may touch."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wakeboard.repositories import checkout_of
from wakeboard.worker.sandbox.mounts import Mount, protected, readable, writable

# Git LFS keeps its objects beside git's own, and a repository in the reftable format has all its refs in one folder.
_OPTIONAL_STORES = ("lfs", "reftable")


@dataclass(frozen=True)
class Worktree:
    """A linked worktree, as its repository knows it. Its own `.git` file is an agent's to replace, so is not asked."""

    folder: Path
    git_dir: Path  # Such as REPOSITORY/.git/worktrees/NAME.
    checkout: Path  # The user's own.

    @property
    def common_dir(self) -> Path:
        return self.git_dir.parent.parent


def for_editing(tree: Worktree) -> list[Mount]:
    """The worktree's files can be changed, and git can only be read."""
    return [readable(tree.checkout), readable(tree.common_dir), writable(tree.folder), protected(tree.folder / ".git")]


def for_committing(tree: Worktree) -> list[Mount]:
    """Besides, git can store objects and move Wakeboard's branches. It cannot move others, or change its settings."""
    branches = [tree.common_dir / name for name in ("refs/heads/wakeboard", "logs/refs/heads/wakeboard")]
    for folder in branches:
        with suppress(NotADirectoryError):  # The reftable format has a file there.
            folder.mkdir(parents=True, exist_ok=True)  # Packing the refs removes it.
    stores = [tree.common_dir / name for name in ("objects", *_OPTIONAL_STORES)]
    settings = [tree.git_dir / name for name in ("commondir", "gitdir", "config.worktree")]
    settings.append(tree.common_dir / "objects/info")  # Its `alternates` name other folders to trust.
    return [*for_editing(tree), *map(writable, [tree.git_dir, *branches, *stores]), *map(protected, settings)]


def around(folder: Path) -> Iterator[Mount]:
    """For a folder that is no worktree of ours: the repository that it lies in, if any, can be read but not changed."""
    if checkout := checkout_of(folder):  # An empty `.git`, such as Codex's sandbox has in /tmp, makes none.
        root = checkout.top
        yield from (readable(root), protected(root / ".git"), protected(root / ".wakeboard"))
