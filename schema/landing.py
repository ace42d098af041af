"""Landing queues, as they are read and followed. Their mutations are in landing_writes.py."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from wakeboard.models.landing import queries
from wakeboard.models.records.card import Card, CardStatus, Outcome
from wakeboard.models.records.change import ChangeState
from wakeboard.models.records.landing import Hold, HoldReason, LandingQueue
from wakeboard.models.storage.paging import MAX_SIZE, Page
from wakeboard.schema.cards import CardType
from wakeboard.schema.connections import connection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import After, First, about, field, plain, shows, subscription

strawberry.enum(HoldReason, description="Why nothing can land, though no card is to blame.")

Name = Annotated[str, about("The queue's name, as in `Change.queue`.")]


@shows(Hold)
class LandingHoldType:
    """What keeps a queue from landing its cards."""

    reason: HoldReason = plain("The cause, for a program.")
    message: str = plain("The cause and the cure, for a person.")
    since: datetime = plain("When it was first held for this reason.")

    @field(str | None)
    @staticmethod
    async def output(root: Hold, info: Info) -> str | None:
        """What the failing check printed. Null without content:read."""
        return await queries.hold_output(info.context.store, info.context.caller, root)


@shows(LandingQueue)
class LandingQueueType:
    """The cards that wait to land on one branch. A gateway does the landing."""

    name: str = plain("Chosen by the gateways that share the branch.")
    held: LandingHoldType | None = plain("Null while cards can land.")
    mending_card_id: ID | None = plain("The card that was made to mend the branch, for its board's owner to assign.")

    @field(bool)
    @staticmethod
    def claimed(root: LandingQueue, info: Info) -> bool:
        """Whether a gateway is running it just now."""
        return root.is_claimed(info.context.store.now())

    @field(list[CardType])
    @staticmethod
    async def cards(root: LandingQueue, info: Info, first: First = None) -> list[Card]:
        """In the order in which they land. Those that wait for a commit or an approval come last."""
        return await queries.waiting_cards(info.context.store, info.context.caller, root, first)


@shows(queries.BranchStatus)
class BranchStatusType:
    """Where a card and its branch stand. The last four fields are those of its change, and null if it has none."""

    card_id: ID = plain("The card.")
    status: CardStatus = plain("Its column.")
    outcome: Outcome | None = plain("Null until it is done.")
    state: ChangeState | None = plain("How far it is on its way to the landing branch.")
    head: str | None = plain("The branch's newest commit.")
    landed_head: str | None = plain("The head that landed last.")
    landed_as: str | None = plain("The commit on the landing branch that holds that head's work.")


LandingQueueConnection = connection("LandingQueue", LandingQueueType)


@field(list[BranchStatusType], most=MAX_SIZE)
async def branch_statuses(
    info: Info, card_ids: Annotated[list[ID], about(f"Up to {MAX_SIZE} crd_ ids.")]
) -> list[queries.BranchStatus]:
    """For a gateway that tidies its worktrees and branches. A card that does not exist is left out."""
    return await queries.branch_statuses(info.context.store, info.context.caller, card_ids)


@field(LandingQueueConnection)
async def landing_queues(info: Info, first: First = None, after: After = None) -> Page[LandingQueue]:
    """Every queue that a gateway has named. For a key with agents:read."""
    return await queries.list_queues(info.context.store, info.context.caller, first=first, after=after)


@field(LandingQueueType | None)
async def landing_queue(info: Info, name: Name) -> LandingQueue | None:
    """One queue. For a key with agents:read."""
    return await queries.find_queue(info.context.store, info.context.caller, name)


@subscription(LandingQueueType)
async def landing_queue_changed(info: Info, name: Name) -> AsyncGenerator[LandingQueue, None]:
    """The queue as it stands, if it exists, and again whenever its cards or its hold have changed."""
    return queries.follow_queue(info.context.store, info.context.caller, name)
