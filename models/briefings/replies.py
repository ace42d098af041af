"""The replies that a run starts with. They are never cut, since its gateway marks them as delivered."""

import asyncio
from collections.abc import Sequence

from wakeboard.models import text
from wakeboard.models.briefings.context import ESSENTIAL, OnCard, read_call
from wakeboard.models.briefings.layout import Entry, Section
from wakeboard.models.cards.unread_replies import first_that_fit
from wakeboard.models.comments.wording import with_attachments
from wakeboard.models.named_queries.comments import COMMENT
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.session import SessionCause, SessionStatus
from wakeboard.models.replies.runs import ROOM_IN_A_BRIEFING


async def replies(on: OnCard) -> Section:
    shown = await _shown(on)
    entries = [_entry(reply) for reply in shown]
    if later := set(shown_elsewhere(on)) - {reply.id for reply in shown}:
        how = f"They follow in this run, or when you try to finish. {read_call(on.card.id)} has them now."
        entries.append(Entry(f"Further replies for you, which are not shown here: {len(later)}. {how}"))
    return Section("Replies for you from people, oldest first. Act on them", entries, weight=ESSENTIAL)


async def answered_questions(on: OnCard) -> Section:
    """A run that starts afresh does not remember what was asked."""
    questions = await _load(on, await answered_ids(on))
    entries = [Entry(f"- {text.quoted(each.author_name)} asked:", each.body) for each in questions]
    return Section("The question that was answered", entries, f"Read it with {read_call(on.card.id)}.", weight=8)


async def answered_ids(on: OnCard) -> list[str]:
    return [reply.question_id for reply in await _load(on, shown_elsewhere(on)) if reply.question_id]


def shown_elsewhere(on: OnCard) -> tuple[str, ...]:
    """The ids of the replies that reach this run as replies, and so are left out of its comments."""
    state = on.card.replies
    if state is None or on.session.cause is SessionCause.REVIEW:
        return ()
    briefed = state.briefed_ids if state.briefed_session_id == on.session.id else ()
    return tuple(dict.fromkeys((*briefed, *state.unread_ids)))


async def _shown(on: OnCard) -> list[Comment]:
    state = on.card.replies
    if state and state.briefed_session_id == on.session.id:
        return await _load(on, state.briefed_ids)
    if on.session.status is SessionStatus.QUEUED:  # What it would start with.
        return first_that_fit(await _load(on, shown_elsewhere(on)), ROOM_IN_A_BRIEFING)
    return []


async def _load(on: OnCard, comment_ids: Sequence[str]) -> list[Comment]:
    found = await asyncio.gather(*[on.store.read.one(COMMENT(each)) for each in comment_ids])
    return [comment for comment in found if comment and comment.card_id == on.card.id]


def _entry(reply: Comment) -> Entry:
    verb = "answered the question" if reply.question_id else "replied"
    files = with_attachments(reply.attachment_ids)
    return Entry(
        f"- {text.quoted(reply.author_name)} {verb}, at {reply.created_at:%Y-%m-%d %H:%M} UTC{files}:", reply.body
    )
