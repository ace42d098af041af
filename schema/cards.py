"""Cards and comments, as they are read."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

from strawberry import ID
from strawberry.scalars import JSON

from wakeboard.models.access.withholding import may_read
from wakeboard.models.attachments.queries import attachments_of_card, attachments_of_comment
from wakeboard.models.attachments.rules import FILES_A_CARD
from wakeboard.models.boards.queries import find_board, require_reader
from wakeboard.models.cards import naming, queries
from wakeboard.models.cards.explaining import explain
from wakeboard.models.cards.waiting import Waiting, WaitReason
from wakeboard.models.comments.comment import MOST_ATTACHMENTS
from wakeboard.models.comments.queries import list_comments
from wakeboard.models.history.queries import card_history
from wakeboard.models.records.attachment import Attachment
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card, CardStatus, Outcome, ParkReason
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event
from wakeboard.models.records.reply import PersonQuestion
from wakeboard.models.records.session import Session, Usage
from wakeboard.models.sessions.queries import card_sessions, usage_of_cards
from wakeboard.models.storage.paging import Page
from wakeboard.schema.attachments import AttachmentType
from wakeboard.schema.changes import ChangeType
from wakeboard.schema.connections import (
    ChildCardConnection,
    CommentConnection,
    EventConnection,
    Node,
    SessionConnection,
)
from wakeboard.schema.context import Context, Info
from wakeboard.schema.declare import (
    After,
    Before,
    First,
    Last,
    about,
    column_field,
    field,
    lazy_type,
    may_be_withheld,
    shows,
    versioned,
)
from wakeboard.schema.execution import Cache
from wakeboard.schema.gates import GateType
from wakeboard.schema.values import ActorType, UsageType


@shows(Waiting)
class WaitingType:
    """Why nobody is working on a card."""

    reason: WaitReason = versioned("The cause, for a program.")
    message: str = versioned("The cause, for a person.")
    until: datetime | None = versioned("When this wait ends by itself, if that is known.")
    park_reason: ParkReason | None = versioned("Why it was parked, if it was and that is known.")


@shows(Comment)
class CommentType(Node):
    """A remark on a card. It wakes nobody, unless it is a reply."""

    card_id: ID = versioned("The card that it is on.")
    author: ActorType = versioned("Who wrote it.")
    body: str = versioned("Its text.")
    created_at: datetime = versioned("When it was written.")
    is_reply: bool = versioned("Whether it was sent with replyToCard, so that the assignee is certain to get it.")
    delivered_at: datetime | None = versioned("When the agent got this reply. Null until then, and for other comments.")
    question_id: ID | None = versioned("The comment with the question that this reply answers.")

    @field(str, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def body_html(root: Comment, info: Info) -> str:
        """Its text, rendered as `Card.bodyHtml` is."""
        return await info.context.html(root.body, root.board_id)

    @field(list[AttachmentType], most=MOST_ATTACHMENTS, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def attachments(root: Comment, info: Info) -> list[Attachment]:
        """The card's attachments that go with it, without those that have been deleted."""
        require_reader(info.context.caller)
        return await attachments_of_comment(info.context.store, root) if root.attachment_ids else []


@shows(PersonQuestion)
class PersonQuestionType:
    """What a card's agent has asked a person. Any reply is the answer."""

    text: str = versioned("The question.")
    options: list[str] = versioned("Answers that the agent suggests.")
    asked_at: datetime = versioned("When it was asked.")
    comment_id: ID = versioned("The comment that keeps it.")
    session_id: ID | None = versioned("The run that asked. Null if a key did.")


@shows(Card)
@may_be_withheld
class CardType(Node):
    """A hand-over. Assigning it starts the agent."""

    board_id: ID = versioned("The board that it is on.")
    number: int = versioned("What people call it. Each new card of a board gets the next number.")
    title: str = versioned("What is to be done, in a line.")
    body: str = versioned("The brief.")
    note: str | None = versioned("What its holder wrote back.")
    status: CardStatus = versioned("Its column.")
    outcome: Outcome | None = versioned("Null until it is done.")
    assignee: str | None = versioned("The name of its agent.")
    blocked_by: list[ID] = versioned("Open blockers only.")
    blockers: list[ID] = versioned("All the cards that it was made to wait on, done ones too.")
    parked: bool = versioned("Whether it is blocked until the owner or a person acts.")
    woken_session_id: ID | None = versioned("The session that the clock started on it, until that wake is cleared.")
    reported_status: CardStatus | None = versioned("Its present status, once the owner has been told of it.")
    wake_count: int = versioned("How often the clock has started a session on it.")
    priority: int = versioned("Among an agent's due cards, the highest starts first.")
    labels: list[str] = versioned("Words to filter by.")
    parent_id: ID | None = versioned("The card of which it is a subtask. This has no effect on waking.")
    schedule_id: ID | None = versioned("The schedule whose standing card this is. Only its fires start this card.")
    metadata: JSON = versioned("A JSON object of the caller's own.")
    version: int = versioned("Rises with each change to its fields.")
    created_by: ActorType = versioned("Who created it.")
    created_at: datetime = versioned("When it was created.")
    updated_at: datetime = versioned("When its fields last changed.")
    started_at: datetime | None = versioned("When it was first in doing.")
    completed_at: datetime | None = versioned("When it became done.")
    archived_at: datetime | None = versioned("Null unless it is archived, and so in no list of its board.")
    question: PersonQuestionType | None = versioned("Null unless it waits for a person's answer.")
    gate: GateType | None = versioned("Null unless the card is gated.")
    change: ChangeType | None = versioned("Null unless a gateway has given the card a git branch.")

    @field(str, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def body_html(root: Card, info: Info) -> str:
        """The brief's Markdown as HTML that is safe to show: it holds no raw HTML, image or unsafe link."""
        return await info.context.html(root.body, root.board_id)

    @field(str | None, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def note_html(root: Card, info: Info) -> str | None:
        """The note, rendered as `bodyHtml` is."""
        return root.note and await info.context.html(root.note, root.board_id)

    @field(str | None, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def question_html(root: Card, info: Info) -> str | None:
        """The text of `question`, rendered as `bodyHtml` is."""
        return await info.context.html(root.question.text, root.board_id) if root.question else None

    @column_field(WaitingType | None)
    @staticmethod
    def waiting(cards: list[Card], context: Context) -> list[Waiting | None] | Awaitable[list[Waiting | None]]:
        """Why nobody is working on it. Null while someone is, and once it is done."""
        return explain(context.store, cards) if may_read(context.caller, Card) else [None] * len(cards)

    @field(lazy_type("boards", "BoardType"))
    @staticmethod
    async def board(root: Card, info: Info) -> Board | None:
        """The board that it is on."""
        return await find_board(info.context.store, info.context.caller, root.board_id)

    @column_field(UsageType)
    @staticmethod
    def usage(cards: list[Card], context: Context) -> Awaitable[list[Usage]]:
        """What its sessions have used, with those that they delegated to."""
        require_reader(context.caller)
        return usage_of_cards(context.store, cards)

    @field(SessionConnection)
    @staticmethod
    async def sessions(root: Card, info: Info, first: First = None, after: After = None) -> Page[Session]:
        """Its runs, oldest first. A session sees only those of its own tree."""
        return await card_sessions(info.context.store, info.context.caller, root, first=first, after=after)

    @field(ChildCardConnection, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def children(root: Card, info: Info, first: First = None, after: After = None) -> Page[Card]:
        """The cards whose parent it is, oldest first, archived ones too."""
        return await queries.list_children(info.context.store, info.context.caller, root, first=first, after=after)

    @field(CommentConnection, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def comments(
        root: Card, info: Info, first: First = None, after: After = None, last: Last = None
    ) -> Page[Comment]:
        """Its comments, oldest first."""
        return await list_comments(info.context.store, info.context.caller, root, first=first, after=after, last=last)

    @field(list[AttachmentType], most=FILES_A_CARD, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def attachments(root: Card, info: Info) -> list[Attachment]:
        """Its files, oldest first, with those that go with a comment."""
        require_reader(info.context.caller)
        return await attachments_of_card(info.context.store, root.id)

    @field(EventConnection, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def history(
        root: Card, info: Info, first: First = None, after: After = None, last: Last = None, before: Before = None
    ) -> Page[Event]:
        """Its events, oldest first."""
        store, caller = info.context.store, info.context.caller
        return await card_history(store, caller, root, first=first, after=after, last=last, before=before)


@field(CardType | None)
async def card(info: Info, id: Annotated[ID, about("A crd_ id.")]) -> Card | None:
    """One card."""
    return await queries.find_card(info.context.store, info.context.caller, id)


@field(CardType | None)
async def card_named(
    info: Info,
    name: Annotated[str, about("Its number, as `12` or `#12`, its key, or the start of its id, as `crd_0sj1`.")],
    board: Annotated[ID | None, about("Whose numbers and keys are meant. Omitted: as for `board`.")] = None,
) -> Card | None:
    """One card, by what a person calls it. A name that fits several is an error."""
    return await naming.card_named(info.context.store, info.context.caller, name, board)
