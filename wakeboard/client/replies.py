"""`client.replies`: replies from people, questions for them, and the calls with which a gateway delivers replies."""

from collections.abc import AsyncGenerator, Sequence

from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import Card, Comment, Record, Refusal


class PendingReply(Record, frozen=True):
    session_id: str
    comment: Comment
    text: str  # As a message for a model.


class Briefing(Record, frozen=True):
    briefing: str | None
    briefed_reply_ids: list[str]


class ReplyCalls(Calls[Mode]):
    @call
    async def send(self, card_id: str, body: str, *, attachment_ids: Sequence[str] | None = None) -> Comment | Refusal:
        """A comment that the card's assignee is certain to get. It also answers the card's question."""
        input = {"cardId": card_id, "body": body} | given(attachmentIds=attachment_ids)
        return await self._link.mutate_for(Comment, "replyToCard", input, "CommentAdded.comment")

    @call
    async def ask_person(self, card_id: str, question: str, options: Sequence[str] | None = None) -> Card | Refusal:
        """Block the card until a person replies. The run should end after this."""
        input = given(cardId=card_id, question=question, options=options)
        return await self._link.change(Card, "askPerson", input)

    @call
    async def in_briefing(self, session_id: str) -> Briefing | None:
        """A running session's briefing, with the ids of the replies that it holds."""
        return await self._link.fetch(Briefing, "($id: ID!)", "session(id: $id)", {"id": session_id})

    @stream
    def pending(self, agents: Sequence[str] | None = None) -> AsyncGenerator[PendingReply, None]:
        """Those that wait for the caller's runs, then each new one. After an outage, unmarked ones are sent again."""
        return self._link.follow(PendingReply, "replySent", {"agents": ("[String!]", agents)})

    @call
    async def claim(self, session_id: str, reply_id: str) -> Refusal | None:
        """Before passing a reply on, so that it cannot also come in a refusal. If this is refused, drop the reply."""
        return await self._report("claimReply", {"sessionId": session_id, "replyId": reply_id})

    @call
    async def mark_delivered(self, session_id: str, reply_ids: Sequence[str]) -> Refusal | None:
        """Once the run has them."""
        return await self._report("markRepliesDelivered", {"sessionId": session_id, "replyIds": reply_ids})

    async def _report(self, mutation: str, input: dict[str, object]) -> Refusal | None:
        answer = await self._link.mutate(mutation, input, "SessionChanged { __typename }", repeatable=True)
        return answer if isinstance(answer, Refusal) else None
