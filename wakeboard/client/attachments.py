"""`client.attachments`: files on cards. Their bytes are streamed, so a file is never held in memory whole."""

import asyncio
import io
import os
from collections.abc import AsyncIterator
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote, urlencode

import msgspec

from wakeboard.client.errors import ApiError, ClientError
from wakeboard.client.modes import Calls, Mode, call
from wakeboard.client.transport import PIECE_BYTES, Transfer
from wakeboard.client.types import Actor, Comment, Record, Refusal


class Attachment(Record, frozen=True):
    id: str
    card_id: str
    name: str
    size: int
    media_type: str
    sha256: str
    author: Actor
    created_at: datetime


class CommentWithAttachments(Comment, frozen=True):
    attachments: list[Attachment]


class _Card(Record, frozen=True):
    attachments: list[Attachment]


class AttachmentCalls(Calls[Mode]):
    @call
    async def add(
        self, card_id: str, file: str | os.PathLike[str] | bytes | BinaryIO, *, name: str | None = None
    ) -> Attachment | Refusal:
        """`file` is a path, the bytes, or an open binary file. Only a path has a `name` by default."""
        with ExitStack() as stack:
            if isinstance(file, str | os.PathLike):
                name, file = name or Path(file).name, stack.enter_context(Path(file).open("rb"))
            if name is None:
                raise ClientError("Give the attachment a name.")
            source = _Source(io.BytesIO(file) if isinstance(file, bytes) else file)
            path = f"/attachments?{urlencode({'card': card_id, 'name': name}, errors='surrogateescape')}"
            headers = {"Idempotency-Key": os.urandom(16).hex(), "Content-Type": "application/octet-stream"}
            headers |= {} if source.size is None else {"Content-Length": str(source.size)}
            answer = await self._link.transfer(Transfer("POST", path, headers, body=source.pieces), source.can_repeat)
        return answer if isinstance(answer, Refusal) else msgspec.json.decode(answer, type=Attachment)

    @call
    async def on_card(self, card_id: str) -> list[Attachment]:
        """Oldest first."""
        card = await self._link.fetch(_Card, "($id: ID!)", "card(id: $id)", {"id": card_id})
        if card is None:
            raise ApiError.of("There is no such card.", "NOT_FOUND")
        return card.attachments

    @call
    async def get(self, attachment_id: str) -> Attachment | None:
        return await self._link.fetch(Attachment, "($id: ID!)", "attachment(id: $id)", {"id": attachment_id})

    @call
    async def save(self, attachment_id: str, file: str | os.PathLike[str] | BinaryIO) -> Refusal | None:
        """Write its bytes to an open binary file, or to a path. A path gets the whole file or stays as it was."""
        if not isinstance(file, str | os.PathLike):
            return await self._download(attachment_id, file)
        target = Path(file).resolve()
        if target.exists() and not target.is_file():  # Such as /dev/null, which must not be replaced.
            with target.open("wb") as stream:
                return await self._download(attachment_id, stream)
        draft = target.with_name(f".wakeboard-{os.urandom(8).hex()}")
        try:
            with draft.open("xb") as stream:
                refusal = await self._download(attachment_id, stream)
            if refusal is None:
                draft.replace(target)
            return refusal
        finally:
            draft.unlink(missing_ok=True)

    @call
    async def read(self, attachment_id: str) -> bytes | Refusal:
        buffer = io.BytesIO()
        refusal = await self._download(attachment_id, buffer)
        return buffer.getvalue() if refusal is None else refusal

    @call
    async def delete(self, attachment_id: str) -> Refusal | None:
        input = {"attachmentId": attachment_id}
        answer = await self._link.mutate("deleteAttachment", input, "AttachmentDeleted { attachmentId }")
        return answer if isinstance(answer, Refusal) else None

    async def _download(self, attachment_id: str, file: BinaryIO) -> Refusal | None:
        has_begun, failure = False, None

        def write(piece: bytes) -> None:
            nonlocal has_begun, failure
            has_begun = True
            try:
                file.write(piece)
            except OSError as error:  # The transport would take a full disk for a fault of the network.
                failure = error
                raise

        request = Transfer("GET", f"/attachments/{quote(attachment_id, safe='', errors='replace')}", {}, sink=write)
        try:
            answer = await self._link.transfer(request, lambda: not has_begun)
        except ClientError as error:
            raise failure or error from None
        return answer if isinstance(answer, Refusal) else None


class _Source:
    """A file to send, from where it stands now. One that can seek has a known size, and can be sent again."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._has_begun = file, False
        self._start = file.tell() if file.seekable() else 0
        self.size = file.seek(0, os.SEEK_END) - self._start if file.seekable() else None

    def can_repeat(self) -> bool:
        return self.size is not None or not self._has_begun

    async def pieces(self) -> AsyncIterator[bytes]:
        self._has_begun = True
        if self.size is None:
            while piece := await asyncio.to_thread(self._file.read, PIECE_BYTES):  # A pipe can keep a read waiting.
                yield piece
            return
        self._file.seek(self._start)
        for offset in range(0, self.size, PIECE_BYTES):  # A log may grow meanwhile.
            wanted = min(PIECE_BYTES, self.size - offset)
            if len(piece := self._file.read(wanted)) < wanted:
                raise OSError("the file became shorter while it was being sent")
            yield piece
