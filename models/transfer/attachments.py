"""Restores an export's attachments, a few chunks at a time, and checks each file against its size and hash."""

from collections import Counter
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from wakeboard.models.attachments.chunks import insert_chunk
from wakeboard.models.attachments.inspecting import Inspector
from wakeboard.models.attachments.rules import FILES_A_CARD
from wakeboard.models.records.attachment import CHUNK_BYTES, Attachment, AttachmentChunk
from wakeboard.models.transfer.context import ImportContext
from wakeboard.models.transfer.lines import bad_line
from wakeboard.models.transfer.staging import Staged


async def restore_attachments(
    context: ImportContext, store_records: Callable[[list[Staged[Attachment]]], Awaitable[None]]
) -> None:
    """`store_records` checks that each one's card is in the file, and inserts it."""
    files: dict[str, tuple[Staged[Attachment], Inspector]] = {}
    by_card: Counter[str] = Counter()
    async for batch in context.staging.batches("attachment", Attachment):
        owner = context.caller.organization_id
        await store_records([Staged(line, replace(each, organization_id=owner)) for line, each in batch])
        for staged in batch:
            files[staged.record.id] = staged, Inspector()
            by_card[staged.record.card_id] += 1
            if by_card[staged.record.card_id] > FILES_A_CARD:
                raise bad_line(staged.line, f"A card can have {FILES_A_CARD} attachments, and this is one more.")

    async for chunks in context.staging.batches("attachment_chunk", AttachmentChunk):
        for line, chunk in chunks:
            if chunk.attachment_id not in files:  # It was deleted while the export was being made.
                continue
            _, file = files[chunk.attachment_id]
            if file.size != chunk.number * CHUNK_BYTES:
                raise bad_line(line, "The attachment's chunk before this one is missing or cut short.")
            file.take(chunk.data)
            await insert_chunk(context.connection, chunk)

    for (line, attachment), file in files.values():
        if (file.size, file.sha256, file.kind) != (attachment.size, attachment.sha256, attachment.kind):
            raise bad_line(line, "The attachment's chunks do not have its size, hash and kind. Export again.")
    context.tally.attachments = len(files)
