"""Events, and the subscription that follows them."""

from datetime import datetime
from typing import Annotated

from strawberry import ID
from strawberry.scalars import JSON

from wakeboard.models.attachments.queries import attachment_of_event
from wakeboard.models.cards.queries import cards_affected, find_card
from wakeboard.models.comments.queries import comment_of
from wakeboard.models.history.queries import follow_board
from wakeboard.models.records.attachment import Attachment
from wakeboard.models.records.card import Card, CardSnapshot, CardStatus, Outcome
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event, EventKind, FieldChange
from wakeboard.models.records.gate import Gate, Stage
from wakeboard.models.records.tracking import tracked_fields
from wakeboard.schema.attachments import AttachmentType
from wakeboard.schema.cards import CardType, CommentType
from wakeboard.schema.context import Info
from wakeboard.schema.declare import After, First, about, field, shows, subscription, versioned
from wakeboard.schema.execution import Batches, Cache
from wakeboard.schema.gates import AttemptType
from wakeboard.schema.scalars import BigInt
from wakeboard.schema.values import ActorType

BoardRef = Annotated[
    ID | None, about("A brd_ id or its owner's agt_ id. Omitted: a session's seat, or for a key the company board.")
]
Kinds = Annotated[list[EventKind] | None, about("Only events of these kinds.")]
_MOST_CHANGES = len(tracked_fields(Card)) + len(tracked_fields(Gate)) + 1  # With `archived`.


@shows(CardSnapshot)
class CardSnapshotType:
    """A card's stored fields at one moment. It has no `id`, so no client's cache takes it for the live card."""

    card_id: ID = versioned("The card's id.")
    number: int = versioned("Its number on its board.")
    title: str = versioned("Its title.")
    note: str | None = versioned("Its note.")
    status: CardStatus = versioned("Its column.")
    outcome: Outcome | None = versioned("Null unless it was done.")
    stage: Stage | None = versioned("Null unless it is gated.")
    assignee: str | None = versioned("The name of its agent.")
    priority: int = versioned("Its priority.")
    labels: list[str] = versioned("Its labels.")
    blocked_by: list[ID] = versioned("Its open blockers.")
    parked: bool = versioned("Whether it was parked.")
    archived: bool = versioned("Whether it was archived.")
    version: int = versioned("Its version.")


@shows(FieldChange)
class FieldChangeType:
    """One field that an event changed."""

    field: str = versioned("A field of the card, its gate or the board, `sessionStatus` or `attachment`.")
    before: JSON | None = versioned("Its value before. Null when the card was created.")
    after: JSON | None = versioned("Its value after.")


@shows(Event)
class EventType:
    """One change to a board."""

    cursor: str = versioned("Pass it as `after` to go on from this event.")
    number: BigInt = versioned("1, 2, 3 … on each board, with no gap.")
    kind: EventKind = versioned("What happened.")
    reason: str | None = versioned("A word that says more, such as healed, parked, wake_limit or started.")
    actor: ActorType = versioned("Who made the change.")
    at: datetime = versioned("When it was made.")
    card_id: ID | None = versioned("The card concerned, if any.")
    session_id: ID | None = versioned("The session concerned, if any.")
    snapshot: CardSnapshotType | None = versioned("The card just after this event.")
    changes: list[FieldChangeType] = versioned("The fields that changed.", most=_MOST_CHANGES)
    attempt: AttemptType | None = versioned("Set when a gated card changed stage, or a try at that was refused.")

    @field(str | None, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def note_html(root: Event, info: Info) -> str | None:
        """The note that this event wrote on its card, if any, rendered as `Card.bodyHtml` is."""
        note = next((change.after for change in root.changes if change.field == "note"), None)
        return await info.context.html(note, root.board_id) if note else None

    @field(CardType | None, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def card(root: Event, info: Info) -> Card | None:
        """The card as it is now."""
        return await find_card(info.context.store, info.context.caller, root.card_id) if root.card_id else None

    @field(list[CardType], cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def affected(root: Event, info: Info, first: First = None) -> list[Card]:
        """Other cards whose `waiting` or `blockedBy` this event changed, as they are now."""
        return await cards_affected(info.context.store, root, first)

    @field(CommentType | None, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def comment(root: Event, info: Info) -> Comment | None:
        """The comment that a COMMENTED event added, or the reply that a REPLY_CHANGED event concerns."""
        return await comment_of(info.context.store, root)

    @field(AttachmentType | None, cache=Cache.BY_BOARD_VERSION)
    @staticmethod
    async def attachment(root: Event, info: Info) -> Attachment | None:
        """The attachment that an ATTACHMENT_CHANGED event added. Null once that has been deleted."""
        return await attachment_of_event(info.context.store, root)


@subscription(EventType, cache=Cache.BY_BOARD_VERSION)
async def board_changed(
    info: Info,
    board: BoardRef = None,
    after: After = None,
    card_id: Annotated[ID | None, about("Only this card's events.")] = None,
    kinds: Kinds = None,
) -> Batches[Event]:
    """Every event after the cursor, once and in order, then live ones. Without a cursor: from now."""
    store, caller = info.context.store, info.context.caller
    return Batches(*await follow_board(store, caller, board=board, after=after, card_id=card_id, kinds=kinds))
