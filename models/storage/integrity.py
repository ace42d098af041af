"""Finds the stored rows that do not read back as their records."""

from collections.abc import AsyncIterator, Iterable
from typing import NamedTuple, get_type_hints

import asyncpg
import msgspec

from wakeboard.models.storage.inventory import MIGRATIONS_TABLE, migration_names
from wakeboard.models.storage.json_codec import decode_rows
from wakeboard.models.storage.rows import Row

_BATCH = 200
_NAME = "coalesce('event ' || (fields->>'number') || ' of ' || (fields->>'board_id'), fields->>'id')"


class BadRow(NamedTuple):
    table: str
    name: str
    # None if the fault is in a caller's JSON, which readers get in another form.
    error: str | None


async def bad_rows(
    connection: "asyncpg.Connection[asyncpg.Record]", kinds: Iterable[type[Row]]
) -> AsyncIterator[BadRow]:
    """Reads every row, a batch at a time. It takes a database that is not migrated yet, too."""
    if not await connection.fetchval("SELECT to_regclass($1)::text", MIGRATIONS_TABLE):
        return
    applied = await connection.fetchval(f"SELECT array_agg(name) FROM {MIGRATIONS_TABLE}")
    is_current = set(applied or ()) == set(migration_names())
    for kind in kinds:
        if bytes in get_type_hints(kind).values():
            continue  # A piece of a file. Any bytes are sound, and they are never read as JSON.
        if await connection.fetchval("SELECT to_regclass($1)::text", kind.table):
            async for bad in _in_table(connection, kind):
                # The rows of another version may lack a column that its record has by now.
                if is_current or bad.error is None:
                    yield bad


async def _in_table(connection: "asyncpg.Connection[asyncpg.Record]", kind: type[Row]) -> AsyncIterator[BadRow]:
    name = _NAME if kind.table == "events" else "fields->>'id'"
    rows = f"SELECT {name}, fields::text FROM (SELECT to_jsonb(t) AS fields FROM {kind.table} t OFFSET 0) stored"
    decode = msgspec.json.Decoder(kind).decode
    async with connection.transaction(readonly=True):
        await connection.execute(f"DECLARE stored NO SCROLL CURSOR FOR {rows}")
        while batch := await connection.fetch(f"FETCH {_BATCH} FROM stored"):
            for row_name, text in batch:
                try:
                    decode(text)
                except (msgspec.ValidationError, RecursionError):
                    yield BadRow(kind.table, row_name, _lasting_error(kind, text))


def _lasting_error(kind: type[Row], text: str) -> str | None:
    try:
        decode_rows(kind, f"[{text}]", salvage=False)
    except (msgspec.ValidationError, RecursionError) as error:
        return str(error).replace("$[0].", "")
    return None
