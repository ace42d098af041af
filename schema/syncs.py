"""The turns and the cards of whoever keeps a board in step with another system. The server itself calls none."""

from datetime import datetime
from typing import Annotated, Any

from strawberry import ID
from strawberry.scalars import JSON

from wakeboard.models import refusals as no
from wakeboard.models.syncs import commands, queries
from wakeboard.models.syncs.queries import MOST_KEYS, SyncedCard, Work
from wakeboard.models.syncs.rules import MOST_SEEN
from wakeboard.schema.cards import CardType
from wakeboard.schema.context import Info
from wakeboard.schema.declare import First, about, field, given, holding, input_type, optional, payload, plain, shows
from wakeboard.schema.results import mutation


@shows(Work)
class SyncedWorkType:
    """What has come of a card and of all the cards below it."""

    finished: bool = plain("Whether they are all done.")
    landed_as: list[str] = plain("The commits as which they have landed.")
    unlanded_branches: list[str] = plain("The branches of completed cards that hold work which has not landed.")
    given_up: int = plain("How many of them were cancelled after the card itself was done.")


@shows(SyncedCard)
class SyncedCardType:
    """A card that stands for something in another system."""

    card: CardType = holding(CardType, "The card.")

    @field(str)
    @staticmethod
    def key(root: SyncedCard) -> str:
        """What it stands for."""
        return root.source.key

    @field(str)
    @staticmethod
    def address(root: SyncedCard) -> str:
        """Where its result is to be sent."""
        return root.source.address

    @field(str)
    @staticmethod
    def sync(root: SyncedCard) -> str:
        """The name of the sync that last wrote to it."""
        return root.source.sync

    @field(JSON)
    @staticmethod
    def seen(root: SyncedCard) -> dict[str, str]:
        """An object with the version of each part of the source that has reached the card, by the part's key."""
        return root.source.seen

    @field(SyncedWorkType)
    @staticmethod
    async def work(root: SyncedCard, info: Info) -> Work:
        """What has come of it."""
        return await queries.work_on(info.context.store, info.context.caller, root.card)


@field(list[SyncedCardType], most=MOST_KEYS)
async def synced_cards(info: Info, keys: Annotated[list[str], about(f"Up to {MOST_KEYS}.")]) -> list[SyncedCard]:
    """The cards that these keys have, on any board and archived or not. For a key with agents:read."""
    return await queries.synced_cards(info.context.store, info.context.caller, keys)


@field(list[SyncedCardType])
async def unreported_cards(
    info: Info, name: Annotated[str, about("As in claimSync.")], first: First = None
) -> list[SyncedCard]:
    """A sync's finished work whose result has not been sent, oldest first. For a key with agents:read."""
    return await queries.unreported_cards(info.context.store, info.context.caller, name, first)


@input_type
class SeenPartInput:
    """A part of a card's source, such as one comment."""

    key: str = plain("Which part.")
    version: str = plain("Anything that changes when the part does, such as a hash.")


@input_type
class SyncProblemInput:
    """Something that a person must mend."""

    key: str = plain("The same for as long as its cause is.")
    message: str = plain("The cause and the cure.")


@input_type
class ClaimSyncInput:
    """A turn at running a sync."""

    name: str = plain("Shared by all the gateways that can run it, and shown in needsYou. The first claim creates it.")
    holder: str = plain("A random value for this turn.")


@input_type
class RenewSyncInput:
    """A renewal of a turn."""

    name: str = plain("As in claimSync.")
    holder: str = plain("As in claimSync.")
    problems: list[SyncProblemInput] | None = optional(
        f"Up to {commands.MOST_PROBLEMS}, in place of those stored. needsYou lists them while the sync is claimed."
    )
    release: bool | None = optional("End the turn, so that another gateway need not wait for the lease.")


@input_type
class CreateSyncedCardInput:
    """A card for something in another system."""

    name: str = plain("As in claimSync.")
    holder: str = plain("As in claimSync.")
    key: str = plain("What it stands for. If the organization has a card with this key, nothing changes.")
    address: str = plain("Where its result is to be sent, in the sync's own terms.")
    title: str = plain("As in createCard.")
    body: str | None = optional("As in createCard.")
    board: ID | None = optional("As in createCard.")
    assignee: str | None = optional("As in createCard.")
    labels: list[str] | None = optional("As in createCard.")
    seen: list[SeenPartInput] | None = optional("The parts of the source that the brief holds.")


@input_type
class UpdateSyncedCardInput:
    """News from a card's source, or word that its result has been sent there."""

    name: str = plain("As in claimSync. This sync looks after the card from now on.")
    holder: str = plain("As in claimSync.")
    key: str = plain("As in createSyncedCard.")
    seen: list[SeenPartInput] | None = optional(f"Merged into what is stored. A card keeps up to {MOST_SEEN:,}.")
    message: str | None = optional("A comment, which is added only if `seen` has something new.")
    is_reply: bool | None = optional("Add the message as replyToCard does.")
    reported: datetime | None = optional("The `completedAt` of the result that was sent. An outdated one is ignored.")


@payload
class SyncHeld:
    """The caller's turn at a sync."""

    lease_seconds: float = plain("How long the turn lasts, unless renewSync renews it.")


@payload
class CardSynced:
    """The card has what was sent."""

    card_id: ID = plain("The card.")


@mutation(no.InvalidInput, no.AlreadyClaimed)
async def claim_sync(info: Info, input: ClaimSyncInput) -> SyncHeld:
    """Become the only gateway that runs a sync. For a key with sessions:write and agents:read."""
    await commands.claim_sync(info.context.store, info.context.caller, **given(input))
    return _held(info)


@mutation(no.InvalidInput, no.AlreadyClaimed)
async def renew_sync(info: Info, input: RenewSyncInput) -> SyncHeld:
    """Renew the turn, and say what needs a person. `already_claimed` means: stop."""
    values = given(input)
    if problems := values.get("problems"):
        values["problems"] = [(each.key, each.message) for each in problems]
    await commands.renew_sync(info.context.store, info.context.caller, **values)
    return _held(info)


@mutation(no.InvalidInput, no.AlreadyClaimed, no.NoBoard, no.MissingTitle, no.UnknownMember)
async def create_synced_card(info: Info, input: CreateSyncedCardInput) -> CardSynced:
    """Make the one card for a key. For the holder of a sync, with agents:write. It is safe to repeat."""
    card_id = await commands.create_synced_card(info.context.store, info.context.caller, **_with_seen(input))
    return CardSynced(card_id=ID(card_id))


@mutation(no.InvalidInput, no.AlreadyClaimed)
async def update_synced_card(info: Info, input: UpdateSyncedCardInput) -> CardSynced:
    """Pass news on to a key's card. For the holder of a sync, with agents:write. It is safe to repeat."""
    card_id = await commands.update_synced_card(info.context.store, info.context.caller, **_with_seen(input))
    return CardSynced(card_id=ID(card_id))


def _with_seen(input: object) -> dict[str, Any]:
    values = given(input)
    return values | {"seen": [(each.key, each.version) for each in values.get("seen") or ()]}


def _held(info: Info) -> SyncHeld:
    return SyncHeld(lease_seconds=info.context.store.tuning.lease.total_seconds())
