"""Keeping the mount points of Codex's own sandbox in place, for as long as any run may use them.

In each folder that a command may write, Codex mounts something read-only on `.git` and a few other names. It makes a
missing one as an empty folder, and removes that afterwards unless another Codex's process id says that it is in use.
Runs in our sandboxes cannot see each other's processes, so one would remove it under another, whose command then fails
to start or loses the protection. Codex leaves alone a folder that it finds, so the worker makes them first.
"""

import fcntl
import os
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wakeboard.repositories import checkout_of

_NAMES = (".git", ".agents", ".aws", ".codex")
# Tells ours from a user's empty folder, also when a killed worker has left it behind.
_MODE = stat.S_ISVTX | stat.S_IRWXU
_TRIES = 5


@contextmanager
def placeholders_in(folders: Iterable[Path]) -> Iterator[None]:
    """Each run holds a shared lock on them. The last to leave, of any worker, removes those that are still empty."""
    with ExitStack() as stack:
        for folder in {Path(os.path.realpath(folder)) for folder in folders}:
            for name in _NAMES:
                if (descriptor := _hold(folder / name)) is not None:
                    stack.callback(_release, folder / name, descriptor)
        yield


def root_markers(cwd: Path) -> list[str] | None:
    """Codex's `project_root_markers`, if it would otherwise take a placeholder for the top of the repository.

    It would then miss the AGENTS.md there. Only from the true top does the path to the placeholder lead anywhere.
    """
    checkout = checkout_of(cwd)
    if checkout and checkout.top != cwd and (cwd / ".git").is_dir():
        return [str(cwd.relative_to(checkout.top) / ".git")]
    return None


def _hold(path: Path) -> int | None:
    """None if a file or a link is there, or if nothing can be made there, by Codex either."""
    for _ in range(_TRIES):
        with suppress(OSError):
            path.mkdir(_MODE)
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        except OSError:
            return None
        with suppress(BlockingIOError):  # Another worker is removing it this moment.
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            if os.fstat(descriptor).st_nlink:
                return descriptor
        os.close(descriptor)
        time.sleep(0.001)
    return None


def _release(path: Path, descriptor: int) -> None:
    with suppress(OSError):  # Another run holds it, or it has been filled.
        if os.fstat(descriptor).st_mode & 0o1777 == _MODE:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.rmdir()
    os.close(descriptor)
