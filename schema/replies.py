"""Replies from people, and questions for them."""

from collections.abc import AsyncGenerator
from typing import Annotated

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.replies import commands
from wakeboard.models.replies.queries import PendingReply, follow_replies
from wakeboard.schema.card_writes import ON_A_CARD, CardChanged, CommentAdded
from wakeboard.schema.cards import CommentType
from wakeboard.schema.context import Info
from wakeboard.schema.declare import about, given, input_type, optional, plain, shows, subscription
from wakeboard.schema.results import mutation
from wakeboard.schema.session_writes import SessionChanged


@input_type
class ReplyToCardInput:
    """A comment that the card's assignee is certain to get."""

    card_id: ID = plain("Any card, a done one too.")
    body: str = plain("Up to 20,000 characters.")
    attachment_ids: list[ID] | None = optional("Up to 10 of the card's attachments, which go with it.")


@input_type
class AskPersonInput:
    """A question that only a person can answer."""

    card_id: ID = plain("The open card that cannot go on without the answer.")
    question: str = plain("Up to 4,000 characters.")
    options: list[str] | None = optional("Up to 10 answers to choose from, of up to 200 characters each.")


@input_type
class ClaimReplyInput:
    """A reply that a gateway is about to give to a run."""

    session_id: ID = plain("The running session.")
    reply_id: ID = plain("The id of its comment. It is safe to claim it again.")


@input_type
class MarkRepliesDeliveredInput:
    """Replies that a run has been given."""

    session_id: ID = plain("The running session.")
    reply_ids: list[ID] = plain("Up to 50 ids of comments. One that is marked already stays as it is.")


@shows(PendingReply)
class PendingReplyType:
    """A reply that a running session has yet to get."""

    session_id: ID = plain("The session to give it to.")
    comment: CommentType = plain("The reply.")
    text: str = plain("The reply as a message for a model, which says who sent it and quotes it.")


@mutation(no.MissingCard, no.InvalidInput, no.UnknownCard)
async def reply_to_card(info: Info, input: ReplyToCardInput) -> CommentAdded:
    """Tell a card's assignee something, or answer its question. For keys only.

    It goes into the live run if there is one. A parked card returns to todo, and a finished one is reopened.
    """
    return CommentAdded(comment=await commands.reply_to_card(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD, no.AlreadyResolved, no.NotAllowed, no.UnreadReply)
async def ask_person(info: Info, input: AskPersonInput) -> CardChanged:
    """Block a card until a person replies. Its run should then end, and its agent takes its next card."""
    return CardChanged(card=await commands.ask_person(info.context.store, info.context.caller, **given(input)))


@mutation(no.InvalidInput, no.SessionEnded, no.AlreadyDelivered)
async def claim_reply(info: Info, input: ClaimReplyInput) -> SessionChanged:
    """Undertake to give a reply to a run, which then cannot also get it in a refusal. For its gateway, or the session.

    The run cannot finish its card until markRepliesDelivered names the reply.
    """
    return SessionChanged(session=await commands.claim_reply(info.context.store, info.context.caller, **given(input)))


@mutation(no.InvalidInput, no.SessionEnded)
async def mark_replies_delivered(info: Info, input: MarkRepliesDeliveredInput) -> SessionChanged:
    """Report that a run has got these replies. For its gateway, or the session itself."""
    return SessionChanged(
        session=await commands.mark_replies_delivered(info.context.store, info.context.caller, **given(input))
    )


@subscription(PendingReplyType)
async def reply_sent(
    info: Info, agents: Annotated[list[str] | None, about("Only those for these agents' sessions.")] = None
) -> AsyncGenerator[PendingReply, None]:
    """The replies that wait for the running sessions which this key started, then each new one.

    A session hears its own. A reply comes again after a reconnect, until markRepliesDelivered names it.
    """
    return follow_replies(info.context.store, info.context.caller, agents)
