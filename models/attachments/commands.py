"""Adding and deleting attachments."""

import asyncio
from collections.abc import AsyncIterable, Iterable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from msgspec.structs import replace

from wakeboard.models.attachments import chunks, rules
from wakeboard.models.attachments.inspecting import Inspector
from wakeboard.models.boards.refs import reaches
from wakeboard.models.cards.commands import begin_card_write, write_card
from wakeboard.models.errors import Unavailable
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.attachments import ATTACHMENT, ATTACHMENTS_OF_CARD, ATTACHMENTS_OF_TREE
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.receipts.receipt import RECEIPT
from wakeboard.models.records.attachment import Attachment, AttachmentChunk, AttachmentState
from wakeboard.models.records.caller import SYSTEM, Caller, Scope, Tool
from wakeboard.models.records.card import Card
from wakeboard.models.storage.query import Query
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

# The clock takes an older upload for one whose server has died.
LONGEST_UPLOAD = timedelta(minutes=15)


def check_upload(caller: Caller, card_id: str | None, name: str | None) -> tuple[str, str]:
    return begin_card_write(caller, card_id, Tool.BOARD_WRITE), rules.check_name(name)


async def attach_file(
    store: Store, caller: Caller, *, card_id: str | None, name: str | None, size: int | None, data: AsyncIterable[bytes]
) -> Attachment:
    """`size` is how much `data` will give, if that is known. Whatever can be refused is, before `data` is read."""
    card_id, name = check_upload(caller, card_id, name)
    rules.check_size(size or 0)
    attachment_id, file = new_id("att"), Inspector()

    def reserve(uow: UnitOfWork, card: Card) -> Attachment:
        return rules.reserve(uow, card, attachment_id, name, rules.MOST_BYTES if size is None else size)

    def complete(uow: UnitOfWork, _: Card) -> Attachment:
        return rules.complete(uow, attachment_id, file)

    # An idempotency key covers the write that completes the upload. A repeat gets its outcome, and needs no room.
    if caller.idempotency and await store.read.one(RECEIPT(caller.idempotency.receipt_id)):
        return await write_card(store, caller, card_id, complete)
    others = [ATTACHMENTS_OF_CARD(card_id), *([ATTACHMENTS_OF_TREE(caller.root_id)] if caller.root_id else [])]
    upload = await write_card(store, replace(caller, idempotency=None), card_id, reserve, others)
    stored = None
    try:
        await _store_chunks(store, attachment_id, data, file)
        stored = await write_card(store, caller, card_id, complete, [ATTACHMENT(attachment_id)])
        return stored
    finally:
        if stored is None or stored.id != attachment_id:  # It broke off, or a repeat that ran beside it won.
            await asyncio.shield(abandon_upload(store, upload))


async def _store_chunks(store: Store, attachment_id: str, data: AsyncIterable[bytes], file: Inspector) -> None:
    number = 0
    async for chunk in chunks.in_chunks(data):
        file.take(chunk)
        rules.check_size(file.size)
        async with store.read.callers_connection() as connection:
            await chunks.insert_chunk(
                connection, AttachmentChunk(attachment_id=attachment_id, number=number, data=chunk)
            )
        number += 1


async def abandon_upload(store: Store, upload: Attachment) -> None:
    """It spares one that was completed after all, by a write whose answer was lost."""

    def rule(uow: UnitOfWork) -> None:
        found = uow.get(ATTACHMENT(upload.id))
        if found and found.state is AttachmentState.UPLOADING:
            rules.delete(uow, [upload.id], "abandoned")

    with suppress(Unavailable):  # The clock does it later.
        await store.write(SYSTEM, upload.board_id, rule, expects=[ATTACHMENT(upload.id)])
        await purge(store, [upload.id])


async def delete_attachment(store: Store, caller: Caller, *, attachment_id: str) -> str:
    """Returns the id."""
    caller.require(Scope.AGENTS_WRITE, Tool.BOARD_WRITE)
    found = await store.read.one(ATTACHMENT(attachment_id))
    board_id = found.board_id if found and reaches(caller, found.organization_id, found.board_id) else None

    def rule(uow: UnitOfWork) -> str:
        if board_id is None:
            raise rules.unknown_attachment(attachment_id)
        return rules.delete_on_request(uow, attachment_id).id

    # Even for one that is gone: if the request is a repeat, the write path answers with its first outcome.
    expects: list[Query[Any]] = [ATTACHMENT(attachment_id), CARD(found.card_id)] if found else []
    await store.write(caller, board_id or caller.home_board or caller.organization_id, rule, expects=expects)
    with suppress(Unavailable):  # The clock does it later.
        await purge(store, [attachment_id])
    return attachment_id


async def delete_all(store: Store, caller: Caller, attachments: Iterable[Attachment], reason: str) -> int:
    """For erasure and retention, which have checked the right to do it. Returns how many readers could see."""
    by_board: dict[str, list[str]] = {}
    for attachment in attachments:
        by_board.setdefault(attachment.board_id, []).append(attachment.id)

    async def delete_on(board_id: str, ids: list[str]) -> int:
        deleted = await store.write(caller, board_id, partial(rules.delete, attachment_ids=ids, reason=reason))
        await purge(store, ids)
        return len(deleted)

    return sum(await asyncio.gather(*[delete_on(board_id, ids) for board_id, ids in by_board.items()]))


async def purge(store: Store, attachment_ids: Iterable[str]) -> None:
    for attachment_id in attachment_ids:  # One at a time, so that no statement runs long.
        async with store.read.callers_connection() as connection:
            await chunks.purge(connection, [attachment_id])
