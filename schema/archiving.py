"""Archiving cards and boards, and undoing it."""

from datetime import datetime

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.archiving import commands
from wakeboard.schema.boards import BoardConfigured
from wakeboard.schema.card_writes import CardChanged
from wakeboard.schema.context import Info
from wakeboard.schema.declare import given, input_type, optional, payload, plain
from wakeboard.schema.results import mutation

_BOARD = "A brd_ id or its owner's agt_ id. Omitted: the company board."


@input_type
class ArchiveCardInput:
    """A card to put away."""

    card_id: ID = plain("A done card.")


@input_type
class UnarchiveCardInput:
    """A card to bring back."""

    card_id: ID = plain("An archived card.")


@input_type
class ArchiveCardsInput:
    """Which done cards to put away."""

    board: ID | None = optional(_BOARD)
    done_before: datetime = plain("Those that became done before this time.")


@input_type
class UnarchiveCardsInput:
    """Which archived cards to bring back."""

    board: ID | None = optional(_BOARD)
    archived_since: datetime = plain("Those that were archived at or after this time.")


@input_type
class ArchiveBoardInput:
    """A board to put away."""

    board: ID | None = optional(_BOARD)


@input_type
class UnarchiveBoardInput:
    """A board to bring back."""

    board: ID | None = optional(_BOARD)


@payload
class CardsChanged:
    """Up to 500 of the cards were changed."""

    count: int = plain("How many this call changed.")
    has_more: bool = plain("If true, call again for the next ones.")


@mutation(no.MissingCard, no.UnknownCard, no.StillOpen)
async def archive_card(info: Info, input: ArchiveCardInput) -> CardChanged:
    """Take a done card out of its board's lists and counts. It stays in history, search and exports. For keys."""
    return CardChanged(card=await commands.archive_card(info.context.store, info.context.caller, **given(input)))


@mutation(no.MissingCard, no.UnknownCard)
async def unarchive_card(info: Info, input: UnarchiveCardInput) -> CardChanged:
    """Put an archived card back among the done ones. For keys."""
    return CardChanged(card=await commands.unarchive_card(info.context.store, info.context.caller, **given(input)))


@mutation(no.NoBoard)
async def archive_cards(info: Info, input: ArchiveCardsInput) -> CardsChanged:
    """Archive a board's old done cards. For keys."""
    batch = await commands.archive_cards(info.context.store, info.context.caller, **given(input))
    return CardsChanged(count=batch.count, has_more=batch.has_more)


@mutation(no.NoBoard)
async def unarchive_cards(info: Info, input: UnarchiveCardsInput) -> CardsChanged:
    """Undo the archiving of a board's cards since some time. For keys."""
    batch = await commands.unarchive_cards(info.context.store, info.context.caller, **given(input))
    return CardsChanged(count=batch.count, has_more=batch.has_more)


@mutation(no.NoBoard, no.StillOpen)
async def archive_board(info: Info, input: ArchiveBoardInput) -> BoardConfigured:
    """Take an idle board out of the list of boards and of Needs you. It starts nothing until it is back. For keys."""
    return BoardConfigured(board=await commands.archive_board(info.context.store, info.context.caller, **given(input)))


@mutation(no.NoBoard)
async def unarchive_board(info: Info, input: UnarchiveBoardInput) -> BoardConfigured:
    """Bring an archived board back as it was. Unless it is paused, what is due starts. For keys."""
    board = await commands.unarchive_board(info.context.store, info.context.caller, **given(input))
    return BoardConfigured(board=board)
