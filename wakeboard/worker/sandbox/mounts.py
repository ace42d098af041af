"""What a sandbox shows at each path, and the bubblewrap options that bring that about."""

import os
from collections.abc import Iterable, Mapping
from enum import IntEnum, auto
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path("/")


class Access(IntEnum):
    """A mount decides for all below it, down to the next mount. Of two at one path, the later in this list wins."""

    READABLE = auto()
    EMPTY = auto()
    WRITABLE = auto()
    PROTECTED = auto()
    HIDDEN = auto()


class Mount(NamedTuple):
    access: Access
    path: Path
    source: Path  # What the host has for it. Mostly that is the same path.


def readable(path: Path) -> Mount:
    """Shown read-only, even inside a folder that is covered."""
    return _mount(Access.READABLE, path)


def writable(path: Path, *, source: Path | None = None) -> Mount:
    """Shown for reading and writing. With `source`, that folder takes its place."""
    return _mount(Access.WRITABLE, path, source)


def empty(path: Path) -> Mount:
    """Covered by an empty folder of the program's own, which is thrown away when it ends."""
    return _mount(Access.EMPTY, path)


def protected(path: Path) -> Mount:
    """Cannot be changed, moved or replaced. It is no more visible than it would be otherwise."""
    return _mount(Access.PROTECTED, path)


def hidden(path: Path | str) -> Mount:
    """Cannot be read, changed, moved or replaced."""
    return _mount(Access.HIDDEN, path)


def _mount(access: Access, path: Path | str, source: Path | None = None) -> Mount:
    real = _as_path(_without_links(path))  # Bubblewrap cannot mount on a link.
    return Mount(access, real, source or real)


# Most paths are the same for every run. A few are one run's own, and a larger cache would only fill up with those.
_CACHED_PATHS = 512
_as_path = lru_cache(maxsize=_CACHED_PATHS)(Path)


def _without_links(path: Path | str) -> str:
    """The kernel resolves a path in one step, where `realpath` looks at each part. A run's start needs dozens."""
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:  # It may exist by the time that the program starts.
        return os.path.realpath(path)
    try:
        return os.readlink(f"/proc/self/fd/{descriptor}")  # noqa: PTH115
    finally:
        os.close(descriptor)


def options(mounts: Iterable[Mount]) -> list[str]:
    """The options for these mounts, one of which is `ROOT`. Paths that do not exist are passed over."""
    # A path that we may not look at counts as missing. Nor may the program look at it.
    present = tuple(mount for mount in mounts if os.access(mount.source, os.F_OK))
    covered = (mount.path for mount in present if mount.access in (Access.EMPTY, Access.HIDDEN))
    return list(_options(present, frozenset(filter(os.path.isdir, covered))))


@lru_cache(maxsize=64)
def _options(mounts: tuple[Mount, ...], folders: frozenset[Path]) -> tuple[str, ...]:
    """Looks at no file, so its result can be kept. `folders` says which of the paths to cover are folders."""
    effective = _effective(mounts)
    pins = _pins(effective)
    first: list[str | Path] = []
    last: list[str | Path] = []
    for access, path, source in effective.values():
        if access is Access.WRITABLE:
            first += ["--bind", source, path]
            # Deepest first, so that each pin covers the ones below it. They still hold, and a rename or a hard link
            # between two of these folders does not have to cross mounts, which the kernel would refuse.
            for folder in sorted(pins.get(path, ()), reverse=True):
                first += ["--bind-try", folder, folder]
        elif access in (Access.READABLE, Access.PROTECTED):
            first += ["--ro-bind", source, path]
        elif path not in folders:
            first += ["--ro-bind", os.devnull, path]
        else:
            first += ["--tmpfs", path]
            if access is Access.HIDDEN:
                last += ["--remount-ro", path]  # Only once the mounts inside it have been made.
        if path == ROOT:
            first += ["--dev", "/dev", "--proc", "/proc", "--ro-bind", "/proc/sys", "/proc/sys"]
    return tuple(map(str, first + last))


def _effective(mounts: Iterable[Mount]) -> dict[Path, Mount]:
    """The mounts that change something, each after those that it lies in."""
    winners: dict[Path, Mount] = {}
    for mount in sorted(mounts, key=lambda mount: (mount.path.parts, mount.access)):
        if mount.access is not Access.PROTECTED or mount.path not in winners:
            winners[mount.path] = mount
        elif winners[mount.path].access is Access.WRITABLE:
            winners[mount.path] = winners[mount.path]._replace(access=Access.READABLE)
    effective: dict[Path, Mount] = {}
    for path, mount in winners.items():
        if path == ROOT or _changes(mount, _enclosing(path, effective)):
            effective[path] = mount
    return effective


def _changes(mount: Mount, around: Mount) -> bool:
    shows_host = around.access not in (Access.EMPTY, Access.HIDDEN) and around.source == around.path
    if mount.access is Access.PROTECTED:
        return shows_host and around.access is Access.WRITABLE
    if mount.access is Access.HIDDEN:
        return shows_host
    return True


def _pins(effective: Mapping[Path, Mount]) -> dict[Path, set[Path]]:
    """For each writable mount, the folders in it that lead to another mount.

    A program could rename one, and the next sandbox would then cover the wrong path. A mount point cannot be renamed.
    """
    pins: dict[Path, set[Path]] = {}
    for path in effective.keys() - {ROOT}:
        around = _enclosing(path, effective)
        if around.access is Access.WRITABLE and around.source == around.path:
            pins.setdefault(around.path, set()).update(_parents(path)[: len(path.parts) - len(around.path.parts) - 1])
    return pins


def _enclosing(path: Path, mounts: Mapping[Path, Mount]) -> Mount:
    return next(mounts[folder] for folder in _parents(path) if folder in mounts)


@lru_cache(maxsize=_CACHED_PATHS)
def _parents(path: Path) -> tuple[Path, ...]:
    return tuple(path.parents)
