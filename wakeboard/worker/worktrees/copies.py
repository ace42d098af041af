"""The `copy` files, which git ignores and so would not bring into a worktree."""

import asyncio
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from wakeboard.worker.worktrees import files
from wakeboard.worker.worktrees.repository import Repository
from wakeboard.worker.worktrees.working_copy import WorkingCopy

Stamp = list[int]  # A file's size and time, which tell whether it has been changed since it was copied.


async def copy_in(copy: WorkingCopy) -> dict[str, Stamp]:
    """Copy those that the worktree lacks from the user's checkout."""
    return await asyncio.to_thread(_copy_in, copy) if copy.repository.spec.copied else {}


def _copy_in(copy: WorkingCopy) -> dict[str, Stamp]:
    stamps = {}
    for name in _named_by_copy(copy.repository):
        target = copy.folder / name
        if files.is_inside(copy.folder, name) and not os.path.lexists(target):
            with suppress(FileExistsError, NotADirectoryError):  # The card has put a file where its folder goes.
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(copy.repository.checkout / name, target)
                stamps[name] = stamp(target)
    return stamps


def _named_by_copy(repository: Repository) -> Iterator[str]:
    for glob in repository.spec.copied:
        for found in repository.checkout.glob(glob.replace("[", "[[]")):
            for path in found.rglob("*") if found.is_dir() else [found]:
                relative = path.relative_to(repository.checkout)
                is_hidden = any(map(path.resolve().is_relative_to, repository.hidden))
                if path.is_file() and not is_hidden and not {".git", ".wakeboard"} & set(relative.parts):
                    yield str(relative)


def untouched_copies(copy: WorkingCopy, stamps: Mapping[str, Stamp]) -> set[str]:
    present = (name for name in stamps if files.is_inside(copy.folder, name) and os.path.lexists(copy.folder / name))
    return {name for name in present if stamp(copy.folder / name) == stamps[name]}


def remove_untouched_copies(copy: WorkingCopy, stamps: Mapping[str, Stamp]) -> None:
    for name in untouched_copies(copy, stamps):
        files.remove(copy.folder / name)


def stamp(path: Path) -> Stamp:
    found = path.lstat()
    return [found.st_size, found.st_mtime_ns]
