"""Stores all of a unit of work's changes in one statement."""

from collections.abc import Sequence
from functools import lru_cache

from wakeboard.models.storage.changes import ChangeSet
from wakeboard.models.storage.database import Connection
from wakeboard.models.storage.json_codec import encode
from wakeboard.models.storage.rows import Record, Row


async def save(connection: Connection, changes: ChangeSet) -> None:
    by_kind: dict[type[Row], list[Row]] = {}
    for row in (*changes.changed(), *changes.appended):
        if row.table:
            by_kind.setdefault(type(row), []).append(row)
    if by_kind:
        kinds = tuple(sorted(by_kind, key=id))
        await connection.execute(_statement(kinds), *[encode(by_kind[kind]) for kind in kinds])


async def insert(connection: Connection, rows: Sequence[Row]) -> None:
    """Rows of one kind that must be new: an id that is taken is an error."""
    if rows:
        await connection.execute(_insert(type(rows[0]), 1), encode(rows))


@lru_cache(maxsize=256)
def _statement(kinds: tuple[type[Row], ...]) -> str:
    steps = ", ".join(f"step{n} AS ({_upsert(kind, n)})" for n, kind in enumerate(kinds, 1))
    return f"WITH {steps} SELECT"


def _insert(kind: type[Row], parameter: int) -> str:
    listed = ", ".join(f'"{field}"' for field in kind.__struct_fields__)
    rows = f"SELECT {listed} FROM json_populate_recordset(NULL::{kind.table}, ${parameter}::json)"
    return f"INSERT INTO {kind.table} ({listed}) {rows}"


def _upsert(kind: type[Row], parameter: int) -> str:
    if not issubclass(kind, Record) or kind.insert_only:
        return _insert(kind, parameter)
    updates = ", ".join(f'"{field}" = excluded."{field}"' for field in kind.__struct_fields__ if field != "id")
    return f"{_insert(kind, parameter)} ON CONFLICT (id) DO UPDATE SET {updates}"
