"""Locks that hold between tasks and between workers on one machine, and that a crash gives up."""

import asyncio
import fcntl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO

_POLL_SECONDS = 0.02


def try_lock(path: Path) -> IO[bytes] | None:
    """The open file, which holds the lock until it is closed. None if another has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


@asynccontextmanager
async def locked(path: Path) -> AsyncIterator[None]:
    while not (file := try_lock(path)):  # A thread that waited in flock could not be cancelled.
        await asyncio.sleep(_POLL_SECONDS)
    with file:
        yield
