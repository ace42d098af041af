"""Which git repository a folder belongs to. Every command asks, so this reads git's files and starts no program."""

import os
from pathlib import Path
from typing import NamedTuple


class Checkout(NamedTuple):
    top: Path  # Of the working tree that holds the folder.
    home: Path  # The same for every worktree of a repository: the main working tree, or else the bare repository.


def checkout_of(folder: Path) -> Checkout | None:
    """`folder` is absolute, with links resolved. The files read here are described in gitrepository-layout(5)."""
    for top in (folder, *folder.parents):
        git = top / ".git"
        if os.path.exists(git / "HEAD"):  # noqa: PTH110 (Path.exists raises in a folder that we may not enter)
            return Checkout(top, top)
        if own := _path_in(git, prefix="gitdir: "):
            common = _path_in(own / "commondir")
            if common is None:  # A submodule, which is a repository of its own.
                return Checkout(top, top)
            return Checkout(top, common.parent if common.name == ".git" else common)
    return None


def home_of(folder: Path) -> Path:
    """The repository that holds this folder, or the folder itself if none does."""
    checkout = checkout_of(folder)
    return checkout.home if checkout else folder


def git_folders(top: Path) -> tuple[Path, Path]:
    """A working tree's own git folder, and the one that it shares with the repository's other worktrees."""
    own = _path_in(top / ".git", prefix="gitdir: ") or (top / ".git").resolve()
    return own, _path_in(own / "commondir") or own


def _path_in(file: Path, prefix: str = "") -> Path | None:
    try:
        return (file.parent / os.fsdecode(file.read_bytes()).rstrip("\r\n").removeprefix(prefix)).resolve()
    except (OSError, ValueError):
        return None
