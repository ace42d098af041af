"""How a reply is put to a model in the middle of its run."""

from collections.abc import Sequence

from wakeboard.models import text
from wakeboard.models.records.comment import Comment

HOW_TO_READ_ATTACHMENTS = "To see or save an attachment, call board_read with its attachment_id."


def reply_to_model(reply: Comment) -> str:
    heading = f"{text.quoted(reply.author_name)}, who runs this team, sent you the reply {reply.id} on {reply.card_id}"
    message = f"{heading}. Take it into account before you go on:\n{text.block_quoted(reply.body)}"
    return (
        f"{message}\nIt came{with_attachments(reply.attachment_ids)}. {HOW_TO_READ_ATTACHMENTS}"
        if reply.attachment_ids
        else message
    )


def with_attachments(attachment_ids: Sequence[str] | None) -> str:
    """The end of a sentence about a comment. It is empty if the comment has none."""
    return (
        f" with the attachment{'s' * (len(attachment_ids) > 1)} {', '.join(attachment_ids)}" if attachment_ids else ""
    )
