"""The mutations of cards."""

from strawberry import ID
from strawberry.scalars import JSON

from wakeboard.models import refusals as no
from wakeboard.models.cards import commands
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.comment import Comment
from wakeboard.models.stages.refusals import GateFailed, IllegalMove, WipLimit
from wakeboard.schema.cards import CardType, CommentType
from wakeboard.schema.context import Info
from wakeboard.schema.declare import given, holding, input_type, optional, payload, plain
from wakeboard.schema.results import mutation

# What any write to an existing card can meet, when sessions may make it.
ON_A_CARD = (no.NoBoard, no.MissingCard, no.InvalidInput, no.UnknownCard)
# What a gate can say to a change of status.
_AT_A_GATE = (GateFailed, IllegalMove, WipLimit)


@input_type
class CreateCardInput:
    """A new card."""

    board: ID | None = optional("A brd_ id or its owner's agt_ id. Omitted: the caller's own board.")
    title: str = plain("Up to 200 characters.")
    body: str | None = optional("The brief, up to 20,000 characters. A card created as done keeps it as its note.")
    status: CardStatus | None = optional("By default TODO, or BLOCKED if it has an open blocker. DOING claims it.")
    assignee: str | None = optional("The agent to start on it.")
    blocked_by: list[ID] | None = optional("Up to 50 cards of this board that must be done first.")
    key: str | None = optional("Creating again with the same key returns the same card.")
    priority: int | None = optional("Among an agent's due cards, the highest starts first. 0 by default.")
    labels: list[str] | None = optional("Up to 20.")
    parent_id: ID | None = optional("The card of which this is a subtask. A run's default is the card it was woken on.")
    metadata: JSON | None = optional("A JSON object of up to 16 KB.")


@input_type
class UpdateCardInput:
    """A move of status."""

    card_id: ID = plain("The card to move.")
    status: CardStatus | None = optional("DOING claims it. Repeat the present status to write only the note.")
    note: str | None = optional("Needed for DONE, unless the card has one. A blank one erases nothing.")


@input_type
class CommentOnCardInput:
    """A new comment."""

    card_id: ID = plain("Any card, a done one too.")
    body: str = plain("Up to 20,000 characters.")
    attachment_ids: list[ID] | None = optional("Up to 10 of the card's attachments, which go with it.")


@input_type
class AssignCardInput:
    """A hand-over."""

    card_id: ID = plain("A todo or blocked card.")
    assignee: str | None = optional("An agent's name. Null unassigns; leaving it out is MissingAssignee.")


@input_type
class AddBlockersInput:
    """More cards to wait on."""

    card_id: ID = plain("The card that is to wait.")
    blocked_by: list[ID] = plain("Cards of the same board.")


@input_type
class CancelCardInput:
    """A card to give up."""

    card_id: ID = plain("An open card.")
    reason: str = plain("Kept as its note.")
    with_children: bool | None = optional("Also cancel the open cards below it, even if it is done itself.")


@input_type
class EditCardInput:
    """Omitted fields stay as they are, and null empties one."""

    card_id: ID = plain("The card to edit.")
    expected_version: int | None = optional("Make the edit only if the card is still at this version.")
    title: str | None = optional("A new title.")
    body: str | None = optional("A new brief.")
    note: str | None = optional("A new note.")
    status: CardStatus | None = optional("Any status. Omitted: whatever the other changes imply.")
    assignee: str | None = optional("Writing it clears the wake.")
    blocked_by: list[ID] | None = optional("Replaces all its blockers.")
    priority: int | None = optional("A new priority.")
    labels: list[str] | None = optional("Replaces its labels.")
    metadata: JSON | None = optional("Replaces its metadata.")


@payload
class CardCreated:
    """The card that a create made, or that an earlier one had made."""

    card: Card = holding(CardType, "The card as it stands.")
    created: bool = plain("False if this was a repeat.")


@payload
class CardChanged:
    """The write was made."""

    card: Card = holding(CardType, "The card just after it.")


@payload
class CommentAdded:
    """The comment was made."""

    comment: Comment = holding(CommentType, "The new comment.")


@mutation(
    no.NoBoard,
    no.MissingTitle,
    no.MissingAssignee,
    no.InvalidInput,
    no.UnknownCard,
    no.UnknownMember,
    no.AlreadyClaimed,
    no.Blocked,
    no.AlreadyWorking,
    no.MissingNote,
    no.NotAllowed,
    no.CardLimit,
    IllegalMove,
)
async def create_card(info: Info, input: CreateCardInput) -> CardCreated:
    """Put a card on a board. If it has an assignee and no open blocker, that agent is started."""
    card, created = await commands.create_card(info.context.store, info.context.caller, **given(input))
    return CardCreated(card=card, created=created)


@mutation(
    *ON_A_CARD,
    no.MissingAssignee,
    no.UnsupportedUpdate,
    no.AlreadyResolved,
    no.AlreadyClaimed,
    no.Blocked,
    no.AlreadyWorking,
    no.MissingNote,
    no.UnreadReply,
    no.WakeLimit,
    no.NotAllowed,
    no.BeingLanded,
    no.UncommittedWork,
    *_AT_A_GATE,
)
async def update_card(info: Info, input: UpdateCardInput) -> CardChanged:
    """Claim, finish, block or release a card. A key acts as the card's assignee."""
    return CardChanged(card=await commands.update_card(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD)
async def comment_on_card(info: Info, input: CommentOnCardInput) -> CommentAdded:
    """Comment on a card. This wakes nobody."""
    return CommentAdded(comment=await commands.comment_on_card(info.context.store, info.context.caller, **given(input)))


@mutation(
    *ON_A_CARD,
    no.MissingAssignee,
    no.AlreadyResolved,
    no.UnknownMember,
    no.AlreadyClaimed,
    no.WakeLimit,
    no.NotAllowed,
    no.BeingLanded,
    IllegalMove,
)
async def assign_card(info: Info, input: AssignCardInput) -> CardChanged:
    """Hand a card to an agent, which starts that agent. A parked card returns to todo.

    A key can also take a doing card from its holder, which stops that run, or give a done card to another agent.
    """
    return CardChanged(card=await commands.assign_card(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD, no.AlreadyResolved, no.NotAllowed, no.DependencyCycle, no.WakeLimit, no.BeingLanded, IllegalMove)
async def add_blockers(info: Info, input: AddBlockersInput) -> CardChanged:
    """Make a card wait on more cards. For its assignee, the board's owner or a key."""
    return CardChanged(card=await commands.add_blockers(info.context.store, info.context.caller, **given(input)))


@mutation(*ON_A_CARD, no.AlreadyResolved, no.NotAllowed, no.UnreadReply, no.BeingLanded)
async def cancel_card(info: Info, input: CancelCardInput) -> CardChanged:
    """End a card undone, stop its session and park the cards that waited on it. For the owner or a key."""
    return CardChanged(card=await commands.cancel_card(info.context.store, info.context.caller, **given(input)))


@mutation(
    no.MissingTitle,
    no.MissingCard,
    no.InvalidInput,
    no.UnknownCard,
    no.VersionConflict,
    no.UnknownMember,
    no.DependencyCycle,
    no.MissingNote,
    no.BeingLanded,
    no.UncommittedWork,
    *_AT_A_GATE,
)
async def edit_card(info: Info, input: EditCardInput) -> CardChanged:
    """The operator's edit, for keys only. It outranks the claim guards and can reopen a done card."""
    return CardChanged(card=await commands.edit_card(info.context.store, info.context.caller, **given(input)))
