"""A file's bytes in PostgreSQL, one chunk at a time. No connection is held while a client sends or reads."""

from collections.abc import AsyncIterable, AsyncIterator, Collection

import asyncpg

from wakeboard.models.attachments.rules import deleted_meanwhile
from wakeboard.models.records.attachment import CHUNK_BYTES, Attachment, AttachmentChunk
from wakeboard.models.storage.database import Connection
from wakeboard.models.store import Store

# Records travel to and from PostgreSQL as JSON, which would double the size of these.
_INSERT = "INSERT INTO attachment_chunks (attachment_id, number, data) VALUES ($1, $2, $3)"
_READ = "SELECT data FROM attachment_chunks WHERE attachment_id = $1 AND number = $2"
_PURGE = "DELETE FROM attachments WHERE id = ANY($1::text[]) AND state = 'DELETED'"


async def in_chunks(pieces: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    buffer = bytearray()
    async for piece in pieces:
        buffer += piece
        while len(buffer) >= CHUNK_BYTES:
            yield bytes(buffer[:CHUNK_BYTES])
            del buffer[:CHUNK_BYTES]
    if buffer:
        yield bytes(buffer)


async def insert_chunk(connection: Connection, chunk: AttachmentChunk) -> None:
    try:
        await connection.execute(_INSERT, chunk.attachment_id, chunk.number, chunk.data)
    except asyncpg.ForeignKeyViolationError:
        raise deleted_meanwhile() from None


async def read_chunk(connection: Connection, attachment_id: str, number: int) -> bytes | None:
    data: bytes | None = await connection.fetchval(_READ, attachment_id, number)
    return data


async def read_bytes(
    store: Store, attachment: Attachment, start: int = 0, stop: int | None = None
) -> AsyncIterator[bytes]:
    """The file, or a slice of it. This checks no rights: get the attachment from `privacy.content.open_attachment`."""
    stop = attachment.size if stop is None else min(stop, attachment.size)
    for offset in range(start - start % CHUNK_BYTES, stop, CHUNK_BYTES):
        async with store.read.callers_connection() as connection:
            data = await read_chunk(connection, attachment.id, offset // CHUNK_BYTES)
        if data is None:
            raise deleted_meanwhile()
        yield data[max(start - offset, 0) : stop - offset]


async def purge(connection: Connection, attachment_ids: Collection[str]) -> None:
    """Removes those that a rule has marked as deleted, with their chunks. That is too slow for the write path."""
    await connection.execute(_PURGE, list(attachment_ids))
