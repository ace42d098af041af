"""What a reply does to its card."""

from collections.abc import Sequence

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.agents.members import find_member
from wakeboard.models.cards import wake_limit
from wakeboard.models.cards.blockers import with_blockers
from wakeboard.models.cards.changes import save_card, without_wake
from wakeboard.models.cards.unread_replies import is_at_work
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.feed import topics
from wakeboard.models.gates.planning import back_in_line
from wakeboard.models.landing.sending_back import withdraw
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.reply import Replies
from wakeboard.models.records.session import WakeReason
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.stages.state import with_gate
from wakeboard.models.unit_of_work import UnitOfWork

MOST_UNREAD = 50


def send_reply(uow: UnitOfWork, card: Card, body: str, attachment_ids: Sequence[str] | None = None) -> Comment:
    if len(card.unread_reply_ids) >= MOST_UNREAD:
        raise InvalidInput(f"{card.id} has {MOST_UNREAD} replies that its agent has yet to get. Wait for it.", "body")
    question_id = card.question.comment_id if card.question else None
    reply = add_comment(
        uow,
        card,
        body,
        uow.caller,
        reason="reply",
        is_reply=True,
        question_id=question_id,
        attachment_ids=attachment_ids,
    )
    replies = replace(card.replies or Replies(), unread_ids=(*card.unread_reply_ids, reply.id), owes_wake=True)
    card = uow.put(replace(card, replies=replies))

    if is_at_work(card, card.session_id):
        uow.signal(topics.replies_of(card.organization_id))
    elif card.status is CardStatus.DONE or card.is_submitted:
        reopen(uow, card)
    elif card.parked:
        reason = WakeReason.ANSWER if card.question else WakeReason.REPLY
        save_card(uow, card, due_again(card, reason), reason="answered" if card.question else "replied")
    return reply


def reopen(uow: UnitOfWork, before: Card) -> Card:
    """As a request for changes. It is a person's, so it uses none of a gate's retries."""
    withdrawn = withdraw(before)
    if withdrawn is None:
        return before  # It is too late to keep it from landing. `reopen_landed` follows.
    card = with_blockers(uow, withdrawn, before.blockers)  # A done card's are not kept current.
    if card.assignee and not find_member(uow, card.organization_id, card.assignee):
        card = replace(card, assignee=None, deleted_assignee=card.assignee)
    return save_card(uow, before, due_again(card, WakeReason.CHANGES_REQUESTED), reason="changes_requested")


def reopen_landed(uow: UnitOfWork, landed: follow_ups.CardLanded) -> None:
    if landed.card.replies and landed.card.replies.owes_wake:
        reopen(uow, landed.card)


def due_again(card: Card, reason: WakeReason) -> Card:
    """The card back in line with all its allowances, as after any restart by a person."""
    if card.gate:
        card = with_gate(card, deadline=None, deadline_stopped_at=None, tokens_used=0, retries=0)
    if card.replies:  # This is the wake that they were owed, so each reply causes at most one.
        card = replace(card, replies=replace(card.replies, owes_wake=False))
    card = wake_limit.refill(without_wake(back_in_line(card)))
    return replace(card, wake_reason=reason)
