"""Locks that hold between tasks and between workers on one machine, and that a crash gives up."""

import asyncio
import fcntl
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import IO, Self

_POLL_SECONDS = 0.02


class Lock:
    """Held until it is left as a context. Its file is then deleted, so that there is not one for every card ever."""

    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self._path, self._file = path, file

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            self._path.unlink(missing_ok=True)


def try_lock(path: Path) -> Lock | None:
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab")
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.samestat(os.fstat(file.fileno()), path.stat()):  # Else its last holder has just deleted it.
            return Lock(path, file)
    file.close()
    return None


@asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    while not (lock := try_lock(path)):  # A thread that waited in flock could not be cancelled.
        await asyncio.sleep(_POLL_SECONDS)
    with lock:
        yield
