"""A copy of each run's output in DIR/logs on the worker's machine, which can be read without the server."""

import asyncio
import codecs
import fcntl
import logging
import os
import time
from collections.abc import Iterator
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import IO

import msgspec

from wakeboard.client import AsyncClient, ClientError, Session

MAX_BYTES = 50_000_000
MOST_LOGS = 10_000
MAX_FOLDER_BYTES = 1_000_000_000
_PRUNING_SECONDS = 60
_INDEX = "index.jsonl"
log = logging.getLogger(__name__)


class Entry(msgspec.Struct, frozen=True):
    session_id: str
    agent: str
    card_id: str | None
    started_at: datetime


class Tail:
    """The end of a stream of any length."""

    def __init__(self, characters: int) -> None:
        self._characters = characters
        self._bytes = bytearray()

    def write(self, chunk: bytes) -> None:
        self._bytes += chunk
        del self._bytes[: -4 * self._characters]

    def text(self) -> str:
        return self._bytes.decode(errors="replace")[-self._characters :]


class RunLog:
    """Holds a lock while open, which tells a follower that the run is live and is released even if the worker dies."""

    def __init__(self, folder: Path | None, session: Session) -> None:
        """Without a folder, it keeps only the recent output."""
        self._recent = Tail(20_000)
        self._room = MAX_BYTES
        self._file: IO[bytes] | None = None
        if folder is None:
            return
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._file = _append(_log_of(folder, session.id))
            fcntl.flock(self._file, fcntl.LOCK_EX)
            entry = Entry(session.id, session.agent, session.card_id, datetime.now(UTC))
            with _append(folder / _INDEX) as index:
                fcntl.flock(index, fcntl.LOCK_EX)  # Pruning rewrites it.
                index.write(msgspec.json.encode(entry) + b"\n")
        except OSError as error:
            self._give_up(error)

    def write(self, chunk: bytes) -> None:
        self._recent.write(chunk)
        if self._room > 0:
            self._store(chunk)
        self._room -= len(chunk)

    def recent(self) -> str:
        return self._recent.text()

    def close(self) -> None:
        if self._room < 0:
            self._store(f"\n[The log passed {MAX_BYTES:,} bytes. It ended with:]\n{self.recent()}".encode())
        if self._file:
            self._file.close()
            self._file = None

    def _store(self, chunk: bytes) -> None:
        try:
            if self._file:
                self._file.write(chunk)
        except OSError as error:
            self._give_up(error)

    def _give_up(self, error: OSError) -> None:
        """A full disk costs the log, not the run."""
        log.warning("Cannot write a run's log: %s", error)
        self._room = 0
        self.close()


def _append(path: Path) -> IO[bytes]:
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600), "ab", buffering=0)


def _log_of(folder: Path, session_id: str) -> Path:
    return folder / f"{Path(session_id).name}.log"


async def delete_logs(client: AsyncClient, folder: Path, keep_seconds: float) -> None:
    """Until cancelled: those of erased runs, and the oldest."""
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(_delete_erased(client, folder))
        while True:
            try:
                await asyncio.to_thread(prune, folder, time.time() - keep_seconds)
            except OSError as error:
                log.error("Cannot delete old logs: %s", error)
            await asyncio.sleep(_PRUNING_SECONDS)


def prune(folder: Path, oldest: float) -> None:
    """Keep the newest logs that were written to since `oldest` and fit the bounds, and those of live runs."""
    total = 0
    for count, (written_at, size, name) in enumerate(sorted(_stored_logs(folder), reverse=True), 1):
        total += size
        if written_at < oldest or count > MOST_LOGS or total > MAX_FOLDER_BYTES:
            with suppress(FileNotFoundError), (folder / name).open("rb") as file:
                if not _is_locked(file):
                    (folder / name).unlink()
    _prune_index(folder)


def _stored_logs(folder: Path) -> Iterator[tuple[float, int, str]]:
    """Each log's time, size and name. Holding a `Path` and a whole `stat` for each would add megabytes to a worker."""
    with suppress(FileNotFoundError), os.scandir(folder) as files:
        for file in files:
            if fnmatch(file.name, "ses_*.log"):
                with suppress(FileNotFoundError):
                    stat = file.stat()
                    yield stat.st_mtime, stat.st_size, file.name


def _prune_index(folder: Path) -> None:
    """Runs that start meanwhile wait only for the rewriting, not for the search."""
    with suppress(FileNotFoundError), (folder / _INDEX).open("r+b") as index:
        lines = index.read().splitlines(keepends=True)
        # Listed after the index is read, since a log is created before its line.
        kept = {file.name for file in os.scandir(folder)}
        gone = {line for line in lines if (entry := _entry(line)) and f"{entry.session_id}.log" not in kept}
        if gone:
            fcntl.flock(index, fcntl.LOCK_EX)
            index.seek(0)
            rest = b"".join(line for line in index if line not in gone)
            index.seek(0)
            index.write(rest)
            index.truncate()


async def _delete_erased(client: AsyncClient, folder: Path) -> None:
    """A log holds its run's result, and the notes and answers that the run saw."""
    try:
        async with aclosing(client.privacy.erased_sessions()) as session_ids:
            async for session_id in session_ids:
                try:
                    _log_of(folder, session_id).unlink(missing_ok=True)
                except OSError as error:
                    log.error("Cannot delete the log of an erased run: %s", error)
    except ClientError as error:
        log.error("Cannot hear of erasures: %s", error)


def delete_logs_holding(folder: Path, text: str) -> int:
    """As it is, or as a coding CLI prints it inside JSON. Returns how many were deleted."""
    spellings = {text.encode(), msgspec.json.encode(text)[1:-1]}
    deleted = 0
    for path in folder.glob("ses_*.log"):
        with suppress(FileNotFoundError):
            output = path.read_bytes()
            if any(spelling in output for spelling in spellings):
                path.unlink()
                deleted += 1
    return deleted


def logs_folder(data_dir: Path) -> Path:
    return data_dir / "logs"


def entries(folder: Path) -> Iterator[Entry]:
    """The runs whose logs are still there, oldest first."""
    if not (folder / _INDEX).exists():
        return
    with (folder / _INDEX).open("rb") as index:
        for line in index:
            if (entry := _entry(line)) and (folder / f"{entry.session_id}.log").exists():
                yield entry


def _entry(line: bytes) -> Entry | None:
    try:
        return msgspec.json.decode(line, type=Entry)
    except msgspec.DecodeError:  # Cut short by a full disk.
        return None


def read(folder: Path, entry: Entry, *, follow: bool) -> Iterator[str]:
    """The log in pieces. With `follow`, until the run ends."""
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    with (folder / f"{entry.session_id}.log").open("rb", buffering=0) as file:
        while True:
            live = follow and _is_locked(file)  # Asked before reading, so that the last words are not missed.
            while chunk := file.read(65_536):
                yield decoder.decode(chunk)
            if not live:
                return
            time.sleep(0.1)


def _is_locked(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False
