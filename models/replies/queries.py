"""Reading the replies that are on their way to a run."""

import asyncio
from collections.abc import AsyncGenerator, Collection, Sequence
from typing import NamedTuple

from wakeboard.models.comments.wording import reply_to_model
from wakeboard.models.feed import topics
from wakeboard.models.feed.loading import LOADED_AT_ONCE
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.comments import COMMENT
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.session import Session
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class PendingReply(NamedTuple):
    session_id: str
    comment: Comment

    @property
    def text(self) -> str:
        return reply_to_model(self.comment)


class _Due(Row, frozen=True):
    card_id: str
    reply_id: str
    session_id: str
    agent: str
    started_by: str | None


# The unread replies of the cards that a run is at work on. An index holds the few cards that have any.
_DUE = NamedQuery(
    _Due,
    """SELECT cards.id AS card_id, reply.id AS reply_id, session_id, run.agent, run.started_by
       FROM cards,
            LATERAL (SELECT agent, started_by, status FROM sessions WHERE id = cards.session_id OFFSET 0) run,
            jsonb_array_elements_text(replies -> 'unread_ids') WITH ORDINALITY reply(id, place)
       WHERE organization_id = wanted.organization AND replies ? 'unread_ids'
       AND cards.status IN ('TODO', 'DOING') AND run.status = 'RUNNING' ORDER BY cards.id, place""",
    organization="text",
)


def follow_replies(store: Store, caller: Caller, agents: Collection[str] | None) -> AsyncGenerator[PendingReply, None]:
    """The replies that wait for the caller's runs now, then each new one. Close it with `aclosing`.

    A gateway hears only of the sessions that its key started. It holds their tokens, so it learns nothing new.
    """
    caller.require_live()
    if caller.is_key:
        caller.require(Scope.SESSIONS_WRITE)
    names = None if agents is None else set(map(fold, agents))

    def is_wanted(due: _Due) -> bool:
        is_own = due.started_by == caller.key_id if caller.is_key else due.session_id == caller.session_id
        return is_own and (names is None or fold(due.agent) in names)

    announced: set[tuple[str, str]] = set()
    left: set[tuple[str, str]] = set()

    async def read_news() -> list[PendingReply]:
        nonlocal announced, left
        due = list(filter(is_wanted, await store.read.all(_DUE(caller.organization_id))))
        fresh = [each for each in due if (each.session_id, each.reply_id) not in announced]
        fresh, left = fresh[:LOADED_AT_ONCE], {(each.session_id, each.reply_id) for each in fresh[LOADED_AT_ONCE:]}
        comments = await asyncio.gather(*[store.read.one(COMMENT(each.reply_id)) for each in fresh])
        announced = {(each.session_id, each.reply_id) for each in due} - left
        return [
            PendingReply(each.session_id, comment)
            for each, comment in zip(fresh, comments, strict=True)
            if comment and comment.card_id == each.card_id and comment.delivered_at is None
        ]

    return store.bus.poll(topics.replies_of(caller.organization_id), read_news, lambda: bool(left))


async def briefed_reply_ids(store: Store, session: Session) -> Sequence[str]:
    card = await store.read.one(CARD(session.card_id)) if session.card_id else None
    return card.replies.briefed_ids if card and card.replies and card.replies.briefed_session_id == session.id else ()
