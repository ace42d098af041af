"""Deleting notes, questions and changes' texts in bulk, which the write path cannot do.

It takes the same locks. Without them, a write that had just loaded a row would store it again after the delete.
"""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from wakeboard.models.storage.database import STALL_SECONDS, Connection
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

_LOCK = "SELECT ARRAY(SELECT id FROM boards WHERE id = ANY($1::text[]) ORDER BY id FOR NO KEY UPDATE {skip})"
_DELETE = """WITH notes_gone AS (DELETE FROM notes WHERE id = ANY($1::text[]) RETURNING notebook_id),
     questions_gone AS (DELETE FROM questions WHERE id = ANY($1::text[]) RETURNING id),
     texts_gone AS (DELETE FROM change_texts WHERE id = ANY($1::text[])),
     recounted AS (UPDATE notebooks SET held = held - gone.count
                   FROM (SELECT notebook_id, count(*) FROM notes_gone GROUP BY 1) gone WHERE id = gone.notebook_id)
SELECT (SELECT count(*) FROM notes_gone), (SELECT count(*) FROM questions_gone)"""


class ContentRow(Row, frozen=True):
    """A note, a question or a change's text, and the board whose lock a change to it takes."""

    id: str
    guard_id: str


@asynccontextmanager
async def locking_boards(
    store: Store, lock_ids: Collection[str], *, wait: bool
) -> AsyncIterator[tuple[Connection, set[str]]]:
    """Yields a transaction and the boards that it has locked. Without `wait`, it skips boards that are locked."""
    async with store.read.callers_connection() as connection, connection.transaction():
        await connection.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{STALL_SECONDS}s'")
        locked = await connection.fetchval(_LOCK.format(skip="" if wait else "SKIP LOCKED"), list(lock_ids))
        yield connection, set(locked)


async def delete(connection: Connection, rows: Collection[ContentRow]) -> tuple[int, int]:
    """Returns how many notes and how many questions were deleted."""
    ((notes, questions),) = await connection.fetch(_DELETE, [each.id for each in rows])
    return notes, questions
