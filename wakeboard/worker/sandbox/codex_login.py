"""Sharing the user's Codex login with a run that has a Codex home of its own.

Codex replaces auth.json when it refreshes the login, which it cannot do to a file that is mounted. And a refresh spends
the old token, so the new one must reach the user and the other runs. So each run has a copy that is kept in step.
"""

import asyncio
import json
import logging
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

_FILE_NAME = "auth.json"
_SYNC_SECONDS = 1.0
_LARGEST_BYTES = 1_000_000
log = logging.getLogger(__name__)


@asynccontextmanager
async def shared_login(users_home: Path, runs_home: Path) -> AsyncIterator[None]:
    login = _Login((users_home / _FILE_NAME).resolve(), runs_home / _FILE_NAME)
    login.sync()

    async def keep_in_step() -> None:
        while True:
            await asyncio.sleep(_SYNC_SECONDS)
            login.sync()

    syncing = asyncio.create_task(keep_in_step())
    try:
        yield
    finally:
        syncing.cancel()
        login.sync()
        with suppress(OSError):
            login.copy.unlink()


class _Login:
    def __init__(self, original: Path, copy: Path) -> None:
        self.original, self.copy = original, copy
        self._shared = b""  # What both held when they last agreed.

    def sync(self) -> None:
        try:
            if (original := _read(self.original)) != self._shared:
                _replace(self.copy, original)
                self._shared = original
            elif (copy := _read(self.copy)) != self._shared and (refreshed := _refreshed(original, copy)):
                _replace(self.original, refreshed)
                self._shared = refreshed
        except OSError as error:
            log.warning("Cannot share the Codex login in %s with a run: %s", self.original, error)


def _refreshed(original: bytes, copy: bytes) -> bytes | None:
    """The user's login with the copy's tokens, if those are new and name the same account. It takes nothing else."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        old, new = json.loads(original), json.loads(copy)
        if new["tokens"] != old["tokens"] and new["tokens"]["account_id"] == old["tokens"]["account_id"]:
            return json.dumps(old | {"tokens": new["tokens"], "last_refresh": new["last_refresh"]}, indent=2).encode()
    return None


def _read(path: Path) -> bytes:
    """Empty unless it is a plain file: a run may have left a link or a pipe there."""
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(_LARGEST_BYTES) or b""
    return b""


def _replace(path: Path, content: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{_FILE_NAME}.", delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(path)
