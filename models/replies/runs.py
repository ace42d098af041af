"""Replies over the life of a run: those that it starts with, those that it is given, and those that it leaves."""

from collections.abc import Sequence

from msgspec.structs import replace

from wakeboard.models import follow_ups, text
from wakeboard.models.cards import retrying
from wakeboard.models.cards.changes import save_card, without_run
from wakeboard.models.cards.unread_replies import (
    deliver,
    first_that_fit,
    is_at_work,
    load_replies,
    note_claim,
    record_delivery,
)
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.comments import COMMENT
from wakeboard.models.records.caller import SYSTEM, Tool
from wakeboard.models.records.card import Card, CardStatus, ParkReason
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.reply import Replies
from wakeboard.models.records.session import Session, SessionStatus, WakeReason
from wakeboard.models.refusals import AlreadyDelivered, InvalidInput
from wakeboard.models.replies.sending import due_again
from wakeboard.models.sessions.running import session_ended
from wakeboard.models.unit_of_work import UnitOfWork

# A third of a briefing. Longer replies follow it, as if they had been sent during the run.
ROOM_IN_A_BRIEFING = 8_000


def brief_run(uow: UnitOfWork, started: follow_ups.SessionStarted) -> None:
    session = started.session
    for card_id in session.held_cards:
        card = uow.require(CARD(card_id))
        if card.replies is None or card.session_id != session.id:
            continue
        replies = None
        if unread := load_replies(uow, card, card.unread_reply_ids):
            tools = uow.require(AGENT(session.agent_id)).tools
            has_briefing = tools is None or Tool.BOARD_READ in tools
            briefed = first_that_fit(unread, ROOM_IN_A_BRIEFING) if has_briefing else []
            replies = Replies(
                unread_ids=tuple(reply.id for reply in unread),
                briefed_ids=tuple(reply.id for reply in briefed),
                briefed_session_id=session.id,
            )
            uow.signal(topics.replies_of(card.organization_id))
        uow.put(replace(card, replies=replies))


def claim(uow: UnitOfWork, session: Session, reply_id: str) -> Session:
    """The live run and a refusal can both deliver a reply. This decides between them, before either has done so."""
    unread = _unread_by(uow, session, [reply_id], "reply_id")
    if not unread:
        raise AlreadyDelivered(f"Do not pass {reply_id} on: the run has it already, or the card has a new assignee.")
    note_claim(uow, uow.require(CARD(unread[0].card_id)), unread[0], session.id)
    return session


def mark_delivered(uow: UnitOfWork, session: Session, reply_ids: Sequence[str]) -> Session:
    """Marking a reply again changes nothing."""
    for reply in _unread_by(uow, session, reply_ids, "reply_ids"):
        deliver(uow, uow.require(CARD(reply.card_id)), [reply], session.id)
    return session


def _unread_by(uow: UnitOfWork, session: Session, reply_ids: Sequence[str], field: str) -> list[Comment]:
    """Those of the replies that the running session has yet to get."""
    if not session.live:
        raise session_ended(session)
    if session.status is SessionStatus.QUEUED:
        raise InvalidInput(f"Session {session.id} has not been started. Start it first.", "session_id")
    uow.expect([*map(COMMENT, reply_ids), *map(CARD, session.held_cards)])
    unread = []
    for reply_id in dict.fromkeys(reply_ids):
        reply = uow.get(COMMENT(reply_id))
        if not (reply and reply.is_reply and reply.card_id in session.held_cards):
            raise InvalidInput(f"There is no reply {text.quoted(reply_id)} on this session's cards.", field)
        card = uow.require(CARD(reply.card_id))
        if reply.id in card.unread_reply_ids and card.assignee == session.agent:  # Else it is for the new assignee.
            unread.append(reply)
    return unread


def follow_ended_run(uow: UnitOfWork, ended: follow_ups.SessionEnded) -> None:
    """Before its cards are released, so that one which is to be woken again is never parked."""
    session = ended.session
    uow.expect(map(CARD, session.held_cards))
    for card_id in session.held_cards if session.started_at else ():
        card = uow.require(CARD(card_id))
        if card.replies is None or session.id not in card.runs:
            continue
        card = _take_back_unseen(uow, card, card.replies, session)
        if card.replies and card.replies.owes_wake and _would_be_left_parked(uow, card, ended):
            again = due_again(without_run(card, session.id), WakeReason.REPLY)
            save_card(uow, card, again, reason="replied", by=SYSTEM, session_id=session.id)


def _take_back_unseen(uow: UnitOfWork, card: Card, replies: Replies, session: Session) -> Card:
    """A run that broke off before it used a token was handed its briefing and its refusals, but no model read them."""
    reached_no_model = session.status is not SessionStatus.COMPLETED and not session.tokens
    has_acted = card.status is CardStatus.DONE or card.question or card.is_submitted
    if not reached_no_model or has_acted:
        return card
    briefed = replies.briefed_ids if replies.briefed_session_id == session.id else ()
    refused = replies.refused_ids if replies.refused_session_id == session.id else ()
    handed = dict.fromkeys((*briefed, *refused))
    unseen = load_replies(uow, card, [each for each in handed if each not in replies.unread_ids])
    if not unseen:
        return card
    unread_ids = (*(reply.id for reply in unseen), *replies.unread_ids)
    card = uow.put(replace(card, replies=replace(replies, unread_ids=unread_ids)))
    for reply in unseen:
        uow.put(replace(reply, delivered_at=None))
        record_delivery(uow, card, reply, session.id, "reply_returned")
    return card


def _would_be_left_parked(uow: UnitOfWork, card: Card, ended: follow_ups.SessionEnded) -> bool:
    """A card that is tried again anyway keeps its back-off, and one that somebody else has parked since stays so."""
    if is_at_work(card, ended.session.id):
        return not isinstance(retrying.another_try(uow, card, ended), Card)
    return card.park_reason is ParkReason.BY_HAND and ended.session.status is not SessionStatus.CANCELLED
