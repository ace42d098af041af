from collections.abc import Sequence

from wakeboard.models import text
from wakeboard.models.events.recording import record
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.attachments import ATTACHMENT
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.card import Card
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import EventKind
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.unit_of_work import UnitOfWork

MOST_ATTACHMENTS = 10


def add_comment(
    uow: UnitOfWork,
    card: Card,
    body: str,
    by: Caller = SYSTEM,
    *,
    reason: str | None = None,
    is_reply: bool = False,
    question_id: str | None = None,
    attachment_ids: Sequence[str] | None = None,
) -> Comment:
    """A comment changes nothing on the card, so it can wake nobody."""
    comment_id = new_id("bcm")
    comment = Comment(
        id=comment_id,
        board_id=card.board_id,
        card_id=card.id,
        number=record(uow, card.board_id, EventKind.COMMENTED, reason=reason, by=by, card=card, comment_id=comment_id),
        author_id=by.id,
        author_name=by.name,
        body=body,
        created_at=uow.now,
        attachment_ids=_attachments_on(uow, card, attachment_ids) if attachment_ids else None,
        is_reply=is_reply,
        question_id=question_id,
    )
    if is_reply:  # Its delivery changes it, perhaps in this very transaction.
        return uow.put(comment)
    uow.append(comment)
    return comment


def _attachments_on(uow: UnitOfWork, card: Card, attachment_ids: Sequence[str]) -> tuple[str, ...]:
    text.check_count("attachment_ids", attachment_ids, MOST_ATTACHMENTS)
    uow.expect(map(ATTACHMENT, attachment_ids))
    for attachment_id in attachment_ids:
        found = uow.get(ATTACHMENT(attachment_id))
        if not (found and found.is_stored and found.card_id == card.id):
            missing = f"{card.id} has no attachment {text.quoted(attachment_id)}. Attach the file to the card first."
            raise InvalidInput(missing, "attachment_ids")
    return tuple(dict.fromkeys(attachment_ids))
