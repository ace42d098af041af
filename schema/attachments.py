"""Attachments, as they are listed and deleted. Their bytes travel through the routes at /attachments."""

from datetime import datetime
from typing import Annotated

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.attachments import commands, queries
from wakeboard.models.records.attachment import Attachment
from wakeboard.schema.context import Info
from wakeboard.schema.declare import about, field, input_type, payload, plain, shows, versioned
from wakeboard.schema.results import mutation
from wakeboard.schema.values import ActorType


@shows(Attachment)
class AttachmentType:
    """A file on a card. `POST /attachments` adds one, and `GET /attachments/ID` gives its bytes."""

    id: ID = versioned("An att_ id.")
    card_id: ID = versioned("The card that it is on.")
    name: str = versioned("Its file name, which has no folder.")
    size: int = versioned("In bytes.")
    media_type: str = versioned("As its bytes show: one of four image types, text/plain or application/octet-stream.")
    sha256: str = versioned("The hash of its bytes, in hexadecimal.")
    author: ActorType = versioned("Who added it.")
    created_at: datetime = versioned("When it was added.")


@input_type
class DeleteAttachmentInput:
    """An attachment to delete."""

    attachment_id: ID = plain("An att_ id.")


@payload
class AttachmentDeleted:
    """The file and its name are gone."""

    attachment_id: ID = plain("The id that it had.")


@field(AttachmentType | None)
async def attachment(info: Info, id: Annotated[ID, about("An att_ id.")]) -> Attachment | None:
    """One attachment."""
    return await queries.find_attachment(info.context.store, info.context.caller, id)


@mutation(no.UnknownAttachment, no.NotAllowed)
async def delete_attachment(info: Info, input: DeleteAttachmentInput) -> AttachmentDeleted:
    """Delete an attachment for good. An agent can delete only those that it added."""
    store, caller = info.context.store, info.context.caller
    return AttachmentDeleted(
        attachment_id=ID(await commands.delete_attachment(store, caller, attachment_id=input.attachment_id))
    )
