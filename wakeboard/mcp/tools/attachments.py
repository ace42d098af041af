"""The parts of `board_read` and `board_write` that concern attachments.

A model sees an image and reads or writes text through the tool itself. It cannot spell out any other file's bytes, so
for those it is given a command to run in its shell.
"""

import base64
import codecs
import shlex
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlencode

from wakeboard.mcp.declare import WithImage
from wakeboard.mcp.views import attachment_view
from wakeboard.models import text
from wakeboard.models.attachments.chunks import read_bytes
from wakeboard.models.attachments.commands import attach_file, check_upload, delete_attachment
from wakeboard.models.attachments.rules import MOST_BYTES
from wakeboard.models.errors import BadInput
from wakeboard.models.privacy.content import open_attachment
from wakeboard.models.records.attachment import Attachment, AttachmentKind
from wakeboard.models.records.caller import Caller
from wakeboard.models.store import Store

# As base64 this is just under 5 MB, the most that model APIs take for one image.
_LARGEST_IMAGE = 3_700_000
_TEXT_BYTES = 20_000
# A run has both variables, so the token never has to pass through the model.
_CURL = 'curl -sS -H "Authorization: Bearer $WAKEBOARD_TOKEN"'


async def read_attachment(store: Store, caller: Caller, attachment_id: str, offset: int) -> object:
    attachment = await open_attachment(store, caller, attachment_id)
    answer: dict[str, Any] = {
        "attachment": attachment_view(attachment),
        "to_save_it": _save_command(caller, attachment),
    }
    if attachment.kind is AttachmentKind.TEXT:
        return answer | await _page_of_text(store, attachment, offset)
    if attachment.kind is AttachmentKind.BINARY or attachment.size > _LARGEST_IMAGE:
        return answer | {"next": "It cannot be shown here. Run `to_save_it` in a shell, with a path for FILE."}
    data = b"".join([piece async for piece in read_bytes(store, attachment)])
    return WithImage(answer, base64.b64encode(data).decode(), attachment.media_type)


async def _page_of_text(store: Store, attachment: Attachment, offset: int) -> dict[str, Any]:
    if not 0 <= offset <= attachment.size:
        raise BadInput(f"The offset is 0 to {attachment.size}, not {offset}.")
    data = b"".join([piece async for piece in read_bytes(store, attachment, offset, offset + _TEXT_BYTES)])
    is_last = offset + len(data) == attachment.size
    page, used = codecs.utf_8_decode(data, "replace", is_last)  # It stops before a character that the page cuts.
    more = {"offset": offset + used, "more": "There is more. Repeat this call with this `offset`."}
    return {"text": page} | ({} if is_last else more)


def _save_command(caller: Caller, attachment: Attachment) -> str:
    if caller.is_key:
        return f"wakeboard card fetch {attachment.id} FILE"
    return f'{_CURL} --fail -o FILE "$WAKEBOARD_URL/attachments/{attachment.id}"'


async def attach(store: Store, caller: Caller, card_id: str | None, name: str | None, body: str | None) -> object:
    if not body:
        card_id, name = check_upload(caller, card_id, name)
        how = "Nothing is attached yet. Run this command in a shell, with the path of your file for FILE."
        return {"next": how, "command": _upload_command(caller, card_id, name)}
    text.check_text("body", body, MOST_BYTES)
    data = body.encode()

    async def whole() -> AsyncIterator[bytes]:
        yield data

    added = await attach_file(store, caller, card_id=card_id, name=name, size=len(data), data=whole())
    return {"attachment": attachment_view(added)}


def _upload_command(caller: Caller, card_id: str, name: str) -> str:
    card_id = text.make_storable(card_id, text.KEY)
    if caller.is_key:
        return f"wakeboard card attach --name={shlex.quote(name)} -- {shlex.quote(card_id)} FILE"
    query = urlencode({"card": card_id, "name": name})  # This leaves nothing in it that a shell would expand.
    return f'{_CURL} -X POST -T FILE "$WAKEBOARD_URL/attachments?{query}"'


async def detach(store: Store, caller: Caller, attachment_ids: list[str] | None) -> object:
    if not attachment_ids or len(attachment_ids) > 1:
        raise BadInput("Give the one attachment to delete in attachment_ids.")
    return {"deleted": await delete_attachment(store, caller, attachment_id=attachment_ids[0])}
