"""An attachment's life: its room is reserved, its upload is completed, and it is deleted."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.attachments.inspecting import Inspector
from wakeboard.models.events.recording import record
from wakeboard.models.named_queries.attachments import ATTACHMENT, ATTACHMENTS_OF_CARD, ATTACHMENTS_OF_TREE
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.attachment import Attachment, AttachmentState
from wakeboard.models.records.card import Card
from wakeboard.models.records.event import EventKind, FieldChange
from wakeboard.models.refusals import AttachmentLimit, InvalidInput, NotAllowed, TooLarge, UnknownAttachment
from wakeboard.models.unit_of_work import UnitOfWork

MEGABYTE = 1024 * 1024
MOST_BYTES = 25 * MEGABYTE
FILES_A_CARD = 100
BYTES_A_CARD = 250 * MEGABYTE
# A run shares these with its delegates, so that delegating gains it no room.
FILES_A_RUN = 50
BYTES_A_RUN = 100 * MEGABYTE

# The most that file systems allow.
_NAME_BYTES = 255
# Folder separators, controls, and the invisible characters that can disguise a file's extension.
_NOT_IN_A_NAME = re.compile("[/\\\\\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def check_name(name: str | None) -> str:
    """Whoever saves the file under this name stays in their own folder."""
    text.check_filled("name", name, _NAME_BYTES)
    assert name is not None
    if len(name.encode()) > _NAME_BYTES:
        raise InvalidInput(f"The name is over {_NAME_BYTES} bytes in UTF-8. Shorten it.", "name")
    if _NOT_IN_A_NAME.search(name) or name in (".", ".."):
        raise InvalidInput("The name is a file's own: one line, with no folder, slash or control character.", "name")
    return name


def check_size(size: int) -> None:
    if size > MOST_BYTES:
        limit = f"{MOST_BYTES // MEGABYTE} MB ({MOST_BYTES:,} bytes)"
        raise TooLarge(f"An attachment may be at most {limit}. Compress the file, or split it.")


def unknown_attachment(attachment_id: str) -> UnknownAttachment:
    return UnknownAttachment(f"There is no attachment {text.quoted(attachment_id)}. It may have been deleted.")


def reserve(uow: UnitOfWork, card: Card, attachment_id: str, name: str, size: int) -> Attachment:
    """Uploads that are under way count too, so that several at once cannot pass a limit together."""
    caller = uow.caller
    on_card = uow.find(ATTACHMENTS_OF_CARD(card.id), lambda each: each.card_id == card.id)
    _require_room("A card", on_card, size, FILES_A_CARD, BYTES_A_CARD)
    if caller.root_id:
        of_tree = uow.find(ATTACHMENTS_OF_TREE(caller.root_id), lambda each: each.root_id == caller.root_id)
        _require_room("A run with its delegates", of_tree, size, FILES_A_RUN, BYTES_A_RUN)
    return uow.put(
        Attachment(
            id=attachment_id,
            organization_id=card.organization_id,
            board_id=card.board_id,
            card_id=card.id,
            name=name,
            size=size,
            author_id=caller.id,
            author_name=caller.name,
            root_id=caller.root_id,
            created_at=uow.now,
        )
    )


def _require_room(holder: str, attachments: Sequence[Attachment], size: int, most_files: int, most_bytes: int) -> None:
    sizes = [each.size for each in attachments if each.state is not AttachmentState.DELETED]
    if len(sizes) >= most_files or sum(sizes) + size > most_bytes:
        limit = f"{most_files} attachments, of {most_bytes // MEGABYTE} MB in all"
        raise AttachmentLimit(f"{holder} can store {limit}, and this one does not fit. Delete one to make room.")


def complete(uow: UnitOfWork, attachment_id: str, file: Inspector) -> Attachment:
    attachment = uow.get(ATTACHMENT(attachment_id))
    if attachment is None or attachment.state is not AttachmentState.UPLOADING:
        raise deleted_meanwhile()
    session_id = uow.caller.session_id
    return uow.put(
        replace(
            attachment,
            state=AttachmentState.STORED,
            number=_announce(uow, attachment, "attached", None, attachment.id),
            size=file.size,
            kind=file.kind,
            sha256=file.sha256,
            labels=uow.require(SESSION(session_id)).labels if session_id else (),
        )
    )


def deleted_meanwhile() -> UnknownAttachment:
    return UnknownAttachment("The attachment was deleted while it was being transferred.")


def delete_on_request(uow: UnitOfWork, attachment_id: str) -> Attachment:
    attachment = uow.get(ATTACHMENT(attachment_id))
    if attachment is None or not attachment.is_stored:
        raise unknown_attachment(attachment_id)
    if uow.caller.session_id and attachment.author_id != uow.caller.id:
        raise NotAllowed("An agent can delete only the attachments that it added itself.")
    delete(uow, [attachment_id], "deleted")
    return attachment


def delete(uow: UnitOfWork, attachment_ids: Sequence[str], reason: str) -> list[Attachment]:
    """Returns those that readers could see until now. The others were gone already, or were still arriving."""
    uow.expect(map(ATTACHMENT, attachment_ids))
    found = [each for each in map(uow.get, map(ATTACHMENT, attachment_ids)) if each]
    stored = [each for each in found if each.is_stored]
    uow.expect(CARD(each.card_id) for each in stored)
    for attachment in stored:
        _announce(uow, attachment, reason, attachment.id, None)
    for attachment in found:
        if attachment.state is not AttachmentState.DELETED:  # Storing that one again could undo its purge.
            uow.put(replace(attachment, state=AttachmentState.DELETED))
    return stored


def _announce(uow: UnitOfWork, attachment: Attachment, reason: str, before: str | None, after: str | None) -> int:
    """The event holds only the id, so that a deleted file leaves not even its name in history."""
    card, change = uow.require(CARD(attachment.card_id)), FieldChange("attachment", before, after)
    return record(uow, card.board_id, EventKind.ATTACHMENT_CHANGED, reason=reason, card=card, changes=(change,))
