"""What will not move without a person."""

from collections.abc import AsyncGenerator, Awaitable
from datetime import datetime

import strawberry
from strawberry import ID

from wakeboard.models.cards.queries import find_card
from wakeboard.models.needs_you import queries
from wakeboard.models.needs_you.items import Need, NeedAction, NeedKind, NeedsYou
from wakeboard.models.needs_you.lookups import MOST_ITEMS
from wakeboard.models.records.card import Card
from wakeboard.models.storage.paging import page_size
from wakeboard.schema.cards import CardType
from wakeboard.schema.context import Info
from wakeboard.schema.declare import First, field, plain, shows, subscription

strawberry.enum(NeedKind, description="Why a person is needed, in the order in which items are listed.")
strawberry.enum(NeedAction, description="A way to resolve an item. docs/needs-you.md gives the mutation for each.")


@shows(Need)
class NeedType:
    """Something that will not move without a person."""

    id: ID = plain("The same for as long as its cause is. It cannot be looked up.")
    kind: NeedKind = plain("The cause, for a program.")
    title: str = plain("What it is about: its card's title, or the name of its agent, board or queue.")
    message: str = plain("The cause in plain words, or the question that was asked.")
    actions: list[NeedAction] = plain("What would resolve it, the best first.")
    since: datetime | None = plain("When it began or its card last changed, if that is known.")
    board_id: ID | None = plain("The board that it concerns.")
    card_id: ID | None = plain("Its card. For an item about an agent, one of the cards that are held back.")
    agent: str | None = plain("The agent that it is about, or else its card's assignee.")
    session_id: ID | None = plain("The run that caused it, or that waits for a worker.")

    @field(CardType | None)
    @staticmethod
    async def card(root: Need, info: Info) -> Card | None:
        """The card that `cardId` names."""
        return await find_card(info.context.store, info.context.caller, root.card_id) if root.card_id else None


@shows(NeedsYou)
class NeedsYouType:
    """Everything that will not move without a person, on all boards."""

    count: int = plain(f"How many items there are, up to {MOST_ITEMS}.")
    has_more: bool = plain("Whether there are more than that. They follow as these are resolved.")

    @field(list[NeedType])
    @staticmethod
    def items(root: NeedsYou, first: First = None) -> list[Need]:
        """By kind, and the oldest first within a kind."""
        return root.items[: page_size(first)]


@field(NeedsYouType)
def needs_you(info: Info) -> Awaitable[NeedsYou]:
    """What needs a person now. For a key with agents:read."""
    return queries.read_needs(info.context.store, info.context.caller)


@subscription(NeedsYouType)
async def needs_you_changed(info: Info) -> AsyncGenerator[NeedsYou, None]:
    """The whole list now, and again within about two seconds of each change to it."""
    return queries.follow_needs(info.context.store, info.context.caller)
