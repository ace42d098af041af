"""Giving a card's replies to its agent, and keeping a run from closing a card with one unread."""

from collections.abc import Sequence

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.comments.wording import reply_to_model
from wakeboard.models.events.recording import record
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.comments import COMMENT
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.reply import Replies
from wakeboard.models.refusals import UnreadReply
from wakeboard.models.unit_of_work import UnitOfWork

# Coding CLIs cut a tool's result when it is much longer than this.
_ROOM_IN_A_REFUSAL = 24_000
# For our own line above each reply.
_HEADING = 400


def load_replies(uow: UnitOfWork, card: Card, reply_ids: Sequence[str]) -> list[Comment]:
    """An imported card can name any id, so only comments of its own count."""
    uow.expect(map(COMMENT, reply_ids))
    found = (uow.get(COMMENT(reply_id)) for reply_id in reply_ids)
    return [reply for reply in found if reply and reply.card_id == card.id]


def first_that_fit(replies: Sequence[Comment], room: int) -> list[Comment]:
    """A reply is given whole or not at all, and never before an older one."""
    fitting = []
    for reply in replies:
        room -= _HEADING + len(text.block_quoted(reply.body))
        if room < 0:
            break
        fitting.append(reply)
    return fitting


def is_at_work(card: Card, session_id: str | None) -> bool:
    """Whether the session's run has the card, and has not yet put it down."""
    run = card.runs.get(session_id or "")
    is_open = card.status in (CardStatus.TODO, CardStatus.DOING)
    return is_open and card.session_id == session_id and run is not None and run.started


def deliver(uow: UnitOfWork, card: Card, replies: Sequence[Comment], session_id: str | None) -> None:
    given, state = {reply.id for reply in replies}, card.replies or Replies()
    unread_ids = tuple(reply_id for reply_id in state.unread_ids if reply_id not in given)
    # A run that had put the card down before it got the reply can no longer act on it, so the wake is still owed.
    is_settled = is_at_work(card, session_id) and set(unread_ids) <= set(state.briefed_ids)
    state = replace(state, unread_ids=unread_ids, owes_wake=state.owes_wake and not is_settled)
    card = uow.put(replace(card, replies=state))
    for reply in replies:
        uow.put(replace(reply, delivered_at=uow.now))
        record_delivery(uow, card, reply, session_id, "reply_delivered")


def record_delivery(uow: UnitOfWork, card: Card, reply: Comment, session_id: str | None, reason: str) -> None:
    kind = EventKind.REPLY_CHANGED
    record(uow, card.board_id, kind, reason=reason, card=card, comment_id=reply.id, session_id=session_id)


def refuse_if_unread(uow: UnitOfWork, card: Card) -> UnreadReply | None:
    """For a write that would close the card or hand it on. Return the refusal, since it is also the delivery."""
    if not card.unread_reply_ids or card.status is CardStatus.DONE:
        return None
    caller = uow.caller
    session_id = caller.session_id or _run_of_gateway(uow, card)
    if session_id is None:  # A person's word outranks an earlier one.
        return None
    if caller.session_id and not (card.assignee in (None, caller.agent) and card.session_id in (None, session_id)):
        return UnreadReply(f"A person's reply on {card.id} has yet to reach {card.assignee}. Leave the card to it.", [])
    unread = load_replies(uow, card, card.unread_reply_ids)
    if not unread:
        return None
    claimed_ids = _claimed(card, session_id)
    on_their_way = [reply for reply in unread if reply.id in claimed_ids]
    others = [reply for reply in unread if reply.id not in claimed_ids]
    replies = first_that_fit(others, _ROOM_IN_A_REFUSAL) or others[:1]
    deliver(uow, _note_refused(uow, uow.require(CARD(card.id)), replies, session_id), replies, session_id)
    parts = [
        f"A person's reply, {reply.id}, is on its way to you as a message. If it is not next, end your turn to get it."
        for reply in on_their_way
    ]
    advice = "The card is as it was, since you had not seen this. Act on it, and then try again if that is still right."
    message = "\n\n".join([*parts, *map(reply_to_model, replies), advice])
    return UnreadReply(message, [reply.id for reply in (*on_their_way, *replies)])


def _note_refused(uow: UnitOfWork, card: Card, replies: Sequence[Comment], session_id: str) -> Card:
    state = card.replies or Replies()
    earlier = state.refused_ids if state.refused_session_id == session_id else ()
    state = replace(state, refused_ids=(*earlier, *(reply.id for reply in replies)), refused_session_id=session_id)
    return uow.put(replace(card, replies=state))


def note_claim(uow: UnitOfWork, card: Card, reply: Comment, session_id: str) -> None:
    wanted = {reply.id, *_claimed(card, session_id)}
    claimed_ids = tuple(reply_id for reply_id in card.unread_reply_ids if reply_id in wanted)
    replies = replace(card.replies or Replies(), claimed_ids=claimed_ids, claimed_session_id=session_id)
    uow.put(replace(card, replies=replies))


def _claimed(card: Card, session_id: str) -> tuple[str, ...]:
    return card.replies.claimed_ids if card.replies and card.replies.claimed_session_id == session_id else ()


def _run_of_gateway(uow: UnitOfWork, card: Card) -> str | None:
    """The card's running session, if the calling key started it and so speaks for it."""
    if not (uow.caller.is_key and is_at_work(card, card.session_id)) or uow.caller.is_person:
        return None
    session = uow.require(SESSION(card.session_id))
    return session.id if session.started_by == uow.caller.key_id else None
