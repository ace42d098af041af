"""Sharing the user's login with a run whose CLI has a home of its own.

A CLI replaces the file when it refreshes the login, which it cannot do to a file that is mounted. And a refresh spends
the old token, so the new one must reach the user and the other runs. So each run has a copy that is kept in step.
"""

import asyncio
import json
import logging
import os
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

Refreshed = Callable[[bytes, bytes], bytes | None]
# The fields that a refresh changes in the ACP agents' logins. Others can name an address that settings are loaded from.
_TOKEN_FIELDS = {"access", "refresh", "access_token", "refresh_token", "id_token", "agent_key", "last_refresh"}
_TOKEN_FIELDS |= {"expires", "expires_at", "expires_at_ms", "expiry_date", "obtained_at", "agent_key_expires_at"}
_SYNC_SECONDS = 1.0
_LARGEST_BYTES = 1_000_000
log = logging.getLogger(__name__)


@asynccontextmanager
async def shared_login(users_file: Path, runs_home: Path, refreshed: Refreshed) -> AsyncIterator[None]:
    login = _Login(users_file.resolve(), runs_home / users_file.name, refreshed)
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
    def __init__(self, original: Path, copy: Path, refreshed: Refreshed) -> None:
        self.original, self.copy, self._refreshed = original, copy, refreshed
        self._shared = b""  # What both held when they last agreed.

    def sync(self) -> None:
        try:
            if (original := _read(self.original)) != self._shared:
                _replace(self.copy, original)
                self._shared = original
            elif (copy := _read(self.copy)) != self._shared and (refreshed := self._refreshed(original, copy)):
                _replace(self.original, refreshed)
                self._shared = refreshed
        except OSError as error:
            log.warning("Cannot share the login in %s with a run: %s", self.original, error)


def refreshed_codex_login(original: bytes, copy: bytes) -> bytes | None:
    """The user's login with the copy's tokens, if those are new and name the same account. It takes nothing else."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        old, new = json.loads(original), json.loads(copy)
        if new["tokens"] != old["tokens"] and new["tokens"]["account_id"] == old["tokens"]["account_id"]:
            return json.dumps(old | {"tokens": new["tokens"], "last_refresh": new["last_refresh"]}, indent=2).encode()
    return None


def refreshed_tokens(original: bytes, copy: bytes) -> bytes | None:
    """The user's login with the copy's values for the tokens that it has, if any is new. It takes nothing else."""

    def merged(old: object, new: object, name: str = "") -> object:
        if isinstance(old, dict) and isinstance(new, dict):
            return {key: merged(value, new.get(key), key) for key, value in old.items()}
        if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
            return list(map(merged, old, new))
        return new if name in _TOKEN_FIELDS and isinstance(new, str | int | float) else old

    with suppress(ValueError, RecursionError):
        if (login := merged(json.loads(original), json.loads(copy))) != json.loads(original):
            return json.dumps(login, indent=2).encode()
    return None


def _read(path: Path) -> bytes:
    """Empty unless it is a plain file: a run may have left a link or a pipe there."""
    with suppress(OSError), os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read(_LARGEST_BYTES) or b""
    return b""


def _replace(path: Path, content: bytes) -> None:
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        draft.write(content)
    Path(draft.name).replace(path)
