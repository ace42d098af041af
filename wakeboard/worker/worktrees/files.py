"""Changing files in folders that an agent has had, where any path may be a link and any folder read-only."""

import os
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path


def is_folder(path: Path) -> bool:
    return os.path.isdir(path) and not path.is_symlink()  # noqa: PTH112 (Path.is_dir raises where we may not look)


def is_inside(root: Path, relative: str) -> bool:
    """Whether the way from `root` to this path leads through no link."""
    parent = (root / relative).parent
    return Path(os.path.realpath(parent)) == parent


def remove(path: Path) -> None:
    if is_folder(path):
        for _ in walk(path):
            pass
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


def walk(root: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`, and each folder is first given back to its owner to read and change."""
    unlock(root)
    for folder, folders, files in os.walk(root):
        yield Path(folder), folders, files
        for name in folders:
            unlock(Path(folder, name))


def unlock(folder: Path) -> None:
    if is_folder(folder) and (mode := folder.stat().st_mode) & stat.S_IRWXU != stat.S_IRWXU:
        folder.chmod(mode | stat.S_IRWXU)


def holds(path: Path, content: bytes) -> bool:
    """Whether this is a plain file with exactly that content."""
    try:
        found = path.lstat()
        return stat.S_ISREG(found.st_mode) and found.st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def write(path: Path, content: bytes) -> None:
    """Replace whatever is there, all at once."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.draft")
    remove(draft)
    draft.write_bytes(content)
    if is_folder(path):
        remove(path)
    draft.replace(path)
