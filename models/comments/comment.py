from wakeboard.models.events.recording import record
from wakeboard.models.ids import new_id
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.card import Card
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import EventKind
from wakeboard.models.unit_of_work import UnitOfWork


def add_comment(
    uow: UnitOfWork,
    card: Card,
    body: str,
    by: Caller = SYSTEM,
    *,
    reason: str | None = None,
    is_reply: bool = False,
    question_id: str | None = None,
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
        is_reply=is_reply,
        question_id=question_id,
    )
    if is_reply:  # Its delivery changes it, perhaps in this very transaction.
        return uow.put(comment)
    uow.append(comment)
    return comment
