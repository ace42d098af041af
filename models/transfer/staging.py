"""Holds an import's records in PostgreSQL until all have arrived, so that none of them needs to be in memory."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from wakeboard.models.ids import derived_id
from wakeboard.models.storage.database import Connection
from wakeboard.models.transfer.checks import read_line
from wakeboard.models.transfer.lines import bad_line

T = TypeVar("T")

BATCH = 500
_BATCH_BYTES = 2_000_000

# A line that is sent again changes nothing. Of two lines with one id, the later is kept.
_STORE = """
WITH sent AS (SELECT * FROM unnest($1::text[], $2::int[], $3::text[]) sent(id, line, data)),
     stored AS (INSERT INTO staged_records (id, line, data) SELECT * FROM sent ON CONFLICT (id)
                DO UPDATE SET line = excluded.line, data = excluded.data WHERE excluded.line > staged_records.line)
SELECT id, line, (SELECT line FROM staged_records WHERE id = sent.id COLLATE "C") AS other
FROM sent WHERE id LIKE '%/key/%'"""
_READ = f"""
SELECT id, line, data FROM (
    SELECT *, sum(octet_length(data)) OVER (ROWS UNBOUNDED PRECEDING) AS total
    FROM (SELECT * FROM staged_records WHERE id > $1 AND id < $2 ORDER BY id LIMIT $3) batch
) sized WHERE total - octet_length(data) < {_BATCH_BYTES}"""


class Staged(NamedTuple, Generic[T]):
    line: int
    record: T


def prepare(import_id: str, lines: Iterable[tuple[int, str]], now: datetime) -> dict[str, tuple[int, str]]:
    """Checks the lines, and gives each its id in the table."""
    rows: dict[str, tuple[int, str]] = {}
    for line, source in lines:
        kind, record, data = read_line(line, source, now)
        rows[f"{import_id}/{kind}/{_key(kind, record, line)}"] = line, data
        if kind == "new_card":
            # New cards are kept in the file's order. This row finds one by its key.
            other, _ = rows.setdefault(f"{import_id}/key/{_hashed(record.key)}", (line, record.status))
            if other != line:
                raise _repeated(line, other)
    return rows


async def store_rows(connection: Connection, rows: dict[str, tuple[int, str]]) -> None:
    lines, data = [line for line, _ in rows.values()], [data for _, data in rows.values()]
    for _, line, other in await connection.fetch(_STORE, list(rows), lines, data):
        if other not in (None, line):
            raise _repeated(line, other)


async def discard(connection: Connection, import_id: str) -> None:
    await connection.execute("DELETE FROM staged_records WHERE id > $1 AND id < $2", f"{import_id}/", f"{import_id}0")


class Staging:
    """Reads one import's records back, in the transaction that applies them."""

    def __init__(self, connection: Connection, import_id: str, report: Callable[[int], Awaitable[object]]) -> None:
        self.connection = connection
        # Applied to each record's JSON as it is read.
        self.rewrite: Callable[[str], str] = str
        self._import_id = import_id
        self._report = report

    async def has(self, kind: str) -> bool:
        sql = "SELECT id FROM staged_records WHERE id > $1 AND id < $2 ORDER BY id LIMIT 1"
        return await self.connection.fetchval(sql, *self._range(kind)) is not None

    async def batches(self, kind: str, record: type[T], *, counted: bool = True) -> AsyncIterator[list[Staged[T]]]:
        decode = msgspec.json.Decoder(record).decode
        after, end = self._range(kind)
        while rows := await self.connection.fetch(_READ, after, end, BATCH):
            yield [Staged(line, decode(self.rewrite(data))) for _, line, data in rows]
            after = rows[-1]["id"]
            if counted:
                await self._report(len(rows))

    async def all(self, kind: str, record: type[T], *, counted: bool = True) -> list[Staged[T]]:
        return [staged async for batch in self.batches(kind, record, counted=counted) for staged in batch]

    async def statuses(self, keys: Collection[str]) -> dict[str, str]:
        """The statuses of the new cards that have these keys."""
        ids = {f"{self._import_id}/key/{_hashed(key)}": key for key in keys}
        rows = await self.connection.fetch("SELECT id, data FROM staged_records WHERE id = ANY($1)", list(ids))
        return {ids[row["id"]]: row["data"] for row in rows}

    def _range(self, kind: str) -> tuple[str, str]:
        return f"{self._import_id}/{kind}/", f"{self._import_id}/{kind}0"  # "0" is the character after "/".


def _key(kind: str, record: Any, line: int) -> str:
    match kind:
        case "event":
            return f"{record.board_id}/{record.number:016}/{line}"
        case "attachment_chunk":
            return f"{record.attachment_id}/{record.number:04}"
        case "card":
            return str(record.id)
    return f"{line:010}"


def _hashed(key: str) -> str:
    return derived_id("key", key)


def _repeated(line: int, other: int) -> Exception:
    same = "has the same key or, where there is no key, the same title"
    return bad_line(line, f"Line {other} {same}. Give each card a key of its own.")
