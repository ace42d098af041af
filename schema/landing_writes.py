"""The mutations with which a gateway runs a landing queue. docs/landing.md gives their order."""

from collections.abc import Awaitable, Callable
from typing import Any

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.landing import commands, inputs
from wakeboard.models.records.change import SendBackCause
from wakeboard.models.records.landing import HoldReason, LandingQueue
from wakeboard.schema.change_writes import OUTPUT, OUTPUT_CUT
from wakeboard.schema.context import Info
from wakeboard.schema.declare import given, holding, input_type, optional, payload, plain
from wakeboard.schema.landing import LandingQueueType
from wakeboard.schema.results import mutation

_QUEUE = "The queue's name."
_HOLDER = "The value with which the queue was claimed."
_CARD = "A card in the queue."
_HEAD = "The head with which it was handed in."
_IN_TURN = (no.InvalidInput, no.AlreadyClaimed)


@input_type
class HandInInput:
    """A card can be handed in many times, so a hand-in is known by its head."""

    card_id: ID = plain(_CARD)
    head: str = plain(_HEAD)


@input_type
class StackedHandInInput(HandInInput):
    """A hand-in, with its place in a stack."""

    commit: str = plain("The commit as which it lands.")


@input_type
class ClaimLandingQueueInput:
    """A turn to run a queue."""

    queue: str = plain(_QUEUE)
    holder: str = plain("A random value, new for each turn. A repeat with the same one succeeds.")


@input_type
class _InTurn:
    """What every write of a turn names."""

    queue: str = plain(_QUEUE)
    holder: str = plain(_HOLDER)


@input_type
class RenewLandingQueueInput(_InTurn):
    """A sign of life."""

    release: bool | None = optional("End the turn, so that another gateway can take over at once.")


@input_type
class HoldLandingQueueInput(_InTurn):
    """Why nothing can land."""

    reason: HoldReason = plain("CHECK_FAILS and BASE_CONFLICTS also make one card to mend the branch.")
    message: str = plain(f"The cause and the cure, in up to {inputs.MESSAGE_CHARACTERS:,} characters.")
    output: str | None = optional(OUTPUT)


@input_type
class ResumeLandingQueueInput(_InTurn):
    """A queue that is no longer held."""


@input_type
class CheckChangesInput(_InTurn):
    """The stack that is about to be checked."""

    hand_ins: list[HandInInput] = plain(f"Up to {inputs.MOST_HAND_INS}. Others that were CHECKING are QUEUED again.")


@input_type
class ReserveChangesInput(_InTurn):
    """A stack that has passed its check."""

    hand_ins: list[StackedHandInInput] = plain(f"Up to {inputs.MOST_HAND_INS}. All are reserved, or none.")
    output: str | None = optional(f"{OUTPUT} Omitted: the queue has no check.")
    output_cut: bool | None = optional(OUTPUT_CUT)


@input_type
class ReleaseChangesInput(_InTurn):
    """A queue whose branch is known not to have moved to any reserved commit."""


@input_type
class LandChangesInput:
    """Reserved commits that are on the branch."""

    queue: str = plain(_QUEUE)
    hand_ins: list[StackedHandInInput] = plain(f"Up to {inputs.MOST_HAND_INS}. A repeat changes nothing.")


@input_type
class SendBackChangeInput(_InTurn):
    """A hand-in that cannot land."""

    card_id: ID = plain(_CARD)
    head: str = plain(_HEAD)
    cause: SendBackCause = plain("CONFLICT, CHECK or MISSING.")
    paths: list[str] | None = optional(f"The files that conflict. The first {inputs.MOST_NAMED_PATHS} are kept.")
    output: str | None = optional(OUTPUT)
    output_cut: bool | None = optional(OUTPUT_CUT)


@input_type
class RequestApprovalInput(_InTurn):
    """A hand-in that must not land unseen."""

    card_id: ID = plain(_CARD)
    head: str = plain(_HEAD)


@payload
class LandingQueueClaimed:
    """It is this gateway's turn."""

    queue: LandingQueue = holding(LandingQueueType, "The queue.")
    lease_seconds: float = plain("How long the turn lasts. Each write that names the holder renews it.")


@payload
class LandingQueueUpdated:
    """The write was made."""

    queue: LandingQueue = holding(LandingQueueType, "The queue as it now stands.")


async def _update(command: Callable[..., Awaitable[LandingQueue]], info: Info, input: Any) -> LandingQueueUpdated:
    fields = given(input)
    if "hand_ins" in fields:
        fields["hand_ins"] = [given(each) for each in input.hand_ins]
    return LandingQueueUpdated(queue=await command(info.context.store, info.context.caller, **fields))


@mutation(*_IN_TURN)
async def claim_landing_queue(info: Info, input: ClaimLandingQueueInput) -> LandingQueueClaimed:
    """Become a queue's only runner. For a key with sessions:write and agents:read that may run every agent."""
    queue = await commands.claim_queue(info.context.store, info.context.caller, **given(input))
    return LandingQueueClaimed(queue=queue, lease_seconds=info.context.store.tuning.lease.total_seconds())


@mutation(*_IN_TURN)
async def renew_landing_queue(info: Info, input: RenewLandingQueueInput) -> LandingQueueUpdated:
    """Renew the turn, or end it. A refusal means: stop."""
    return await _update(commands.renew_queue, info, input)


@mutation(*_IN_TURN)
async def hold_landing_queue(info: Info, input: HoldLandingQueueInput) -> LandingQueueUpdated:
    """Say why the cards wait. The hold lasts until a card lands or the queue is resumed."""
    return await _update(commands.hold_queue, info, input)


@mutation(*_IN_TURN)
async def resume_landing_queue(info: Info, input: ResumeLandingQueueInput) -> LandingQueueUpdated:
    """End a hold. Its mending card is cancelled if nobody has begun it."""
    return await _update(commands.resume_queue, info, input)


@mutation(*_IN_TURN, no.UnknownCard, no.StaleChange)
async def check_changes(info: Info, input: CheckChangesInput) -> LandingQueueUpdated:
    """Show these hand-ins as CHECKING. They can still be withdrawn."""
    return await _update(commands.check_changes, info, input)


@mutation(*_IN_TURN, no.UnknownCard, no.StaleChange)
async def reserve_changes(info: Info, input: ReserveChangesInput) -> LandingQueueUpdated:
    """Call this before moving the branch. From then on these cards cannot be withdrawn or cancelled."""
    return await _update(commands.reserve_changes, info, input)


@mutation(*_IN_TURN)
async def release_changes(info: Info, input: ReleaseChangesInput) -> LandingQueueUpdated:
    """Put every card that is CHECKING, reserved or not, back in line."""
    return await _update(commands.release_changes, info, input)


@mutation(no.InvalidInput, no.UnknownCard, no.StaleChange)
async def land_changes(info: Info, input: LandChangesInput) -> LandingQueueUpdated:
    """Call this after moving the branch. The cards become done, and those that waited on them start."""
    return await _update(commands.land_changes, info, input)


@mutation(*_IN_TURN, no.UnknownCard, no.StaleChange)
async def send_back_change(info: Info, input: SendBackChangeInput) -> LandingQueueUpdated:
    """Return a card to its agent."""
    return await _update(commands.send_back_change, info, input)


@mutation(*_IN_TURN, no.UnknownCard, no.StaleChange)
async def request_approval(info: Info, input: RequestApprovalInput) -> LandingQueueUpdated:
    """Make a queued card wait for a person, unless one has approved this head already."""
    return await _update(commands.request_approval, info, input)
