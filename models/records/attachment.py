from datetime import datetime
from enum import auto
from typing import Annotated

from tortoise import fields

from wakeboard.models.records.caller import Actor
from wakeboard.models.storage.columns import BigInt, Column, References, table
from wakeboard.models.storage.rows import Choice, Record, Row

# Every chunk of a file but the last has this size. In an export each is one line, which must fit in a request.
CHUNK_BYTES = 256 * 1024


class AttachmentState(Choice):
    # Its room is reserved and its chunks are arriving. No reader sees it yet.
    UPLOADING = auto()
    STORED = auto()
    # No reader sees it any more, and its rows are about to be purged.
    DELETED = auto()


class AttachmentKind(Choice):
    PNG = auto()
    JPEG = auto()
    GIF = auto()
    WEBP = auto()
    TEXT = auto()
    BINARY = auto()


# A browser runs none of these. HTML and SVG are text.
_MEDIA_TYPES = {
    AttachmentKind.PNG: "image/png",
    AttachmentKind.JPEG: "image/jpeg",
    AttachmentKind.GIF: "image/gif",
    AttachmentKind.WEBP: "image/webp",
    AttachmentKind.TEXT: "text/plain",
    AttachmentKind.BINARY: "application/octet-stream",
}


@table("attachments", indexes=[("card_id",), ("board_id", "id"), ("root_id",), ("organization_id", "created_at")])
class Attachment(Record, frozen=True, kw_only=True):
    holds_content = True

    organization_id: Annotated[str, References("Organization", db_constraint=False)]
    board_id: Annotated[str, References("Board")]
    card_id: Annotated[str, References("Card", db_constraint=False)]
    name: str
    # In bytes. During the upload, the room that is reserved for it.
    size: int
    state: AttachmentState = AttachmentState.UPLOADING
    # These three are set when the upload is complete. The number is that of its event.
    number: BigInt = 0
    kind: AttachmentKind = AttachmentKind.BINARY
    sha256: str = ""
    author_id: str
    author_name: str
    # If a run added it: the root of that run's tree, and the labels that a session gains by reading it.
    root_id: Annotated[str | None, References("Session", db_constraint=False)] = None
    labels: tuple[str, ...] = ()
    created_at: datetime

    @property
    def lock_id(self) -> str:
        return self.board_id

    @property
    def author(self) -> Actor:
        return Actor(self.author_id, self.author_name)

    @property
    def is_stored(self) -> bool:
        return self.state is AttachmentState.STORED

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES[self.kind]

    @property
    def chunk_count(self) -> int:
        return -(-self.size // CHUNK_BYTES)


@table("attachment_chunks", unique=[("attachment_id", "number")])
class AttachmentChunk(Row, frozen=True, kw_only=True):
    holds_content = True

    attachment_id: Annotated[str, References("Attachment", on_delete=fields.CASCADE)]
    # From 0.
    number: int
    data: Annotated[bytes, Column(fields.BinaryField)]
