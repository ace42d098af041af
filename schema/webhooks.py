"""Where each event webhook stands, and the calls with which workers take turns to send it."""

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.records.webhook import Webhook
from wakeboard.models.storage.paging import Page
from wakeboard.models.webhooks import commands, queries
from wakeboard.schema.connections import connection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import (
    After,
    First,
    field,
    given,
    holding,
    input_type,
    may_be_withheld,
    optional,
    payload,
    plain,
    shows,
)
from wakeboard.schema.results import mutation
from wakeboard.schema.scalars import BigInt


@shows(Webhook)
@may_be_withheld
class WebhookType:
    """One receiver's place in one board's history. The server keeps no URL or secret, and never calls out."""

    id: ID = plain("A whk_ id.")
    name: str = plain("Its name in the team file.")
    board_id: ID = plain("The board whose events it gets.")
    cursor: str = plain("The last event that was dealt with. Sending goes on just after it.")
    problem: str | None = plain("Why the next event has not been delivered, as its sender last reported.")

    @field(BigInt)
    @staticmethod
    async def behind(root: Webhook, info: Info) -> int:
        """How many of the board's events come after its cursor."""
        return await queries.events_behind(info.context.store, root)

    @field(bool)
    @staticmethod
    def claimed(root: Webhook, info: Info) -> bool:
        """Whether a worker is sending it."""
        return root.is_claimed(info.context.store.now())


WebhookConnection = connection("Webhook", WebhookType)


@input_type
class EnsureWebhookInput:
    """A webhook to keep a place for."""

    name: str = plain("Unique on its board, in any letter case.")
    board: ID | None = optional("A brd_ id or its owner's agt_ id. Omitted: the company board.")


@input_type
class ClaimWebhookInput:
    """A turn to send."""

    webhook_id: ID = plain("Its whk_ id.")
    holder: str = plain("A random value, new for each turn. A repeat with the same one succeeds.")


@input_type
class AdvanceWebhookInput:
    """A sender's progress."""

    webhook_id: ID = plain("Its whk_ id.")
    holder: str = plain("The value with which it was claimed.")
    cursor: str = plain("The last event that was dealt with. An earlier one than is stored is ignored.")
    problem: str | None = optional("Why the next event is stuck. Omitted: it is not.")
    release: bool | None = optional("End the turn, so that another sender can take over at once.")


@input_type
class MoveWebhookInput:
    """A new place for a webhook."""

    webhook_id: ID = plain("Its whk_ id.")
    cursor: str | None = optional("Sending goes on just after this event. Omitted: from the board's first.")


@input_type
class DeleteWebhookInput:
    """A webhook to forget."""

    webhook_id: ID = plain("Its whk_ id.")


@payload
class WebhookEnsured:
    """The webhook has a place."""

    webhook: Webhook = holding(WebhookType, "The webhook.")
    created: bool = plain("False if it had one already.")


@payload
class WebhookClaimed:
    """It is this sender's turn."""

    webhook: Webhook = holding(WebhookType, "The webhook, with the cursor to go on from.")
    lease_seconds: float = plain("How long the turn lasts. Each advanceWebhook renews it.")


@payload
class WebhookChanged:
    """The write was made."""

    webhook: Webhook = holding(WebhookType, "The webhook as it now stands.")


@field(WebhookConnection)
async def webhooks(info: Info, first: First = None, after: After = None) -> Page[Webhook]:
    """Each event webhook's place on each of its boards."""
    return await queries.list_webhooks(info.context.store, info.context.caller, first=first, after=after)


@mutation(no.InvalidInput, no.NoBoard)
async def ensure_webhook(info: Info, input: EnsureWebhookInput) -> WebhookEnsured:
    """Keep a place for a webhook, from the board's newest event if it has none yet."""
    webhook, created = await commands.ensure_webhook(info.context.store, info.context.caller, **given(input))
    return WebhookEnsured(webhook=webhook, created=created)


@mutation(no.InvalidInput, no.AlreadyClaimed)
async def claim_webhook(info: Info, input: ClaimWebhookInput) -> WebhookClaimed:
    """Become a webhook's only sender. For a key with sessions:write and agents:read."""
    webhook = await commands.claim_webhook(info.context.store, info.context.caller, **given(input))
    return WebhookClaimed(webhook=webhook, lease_seconds=info.context.store.tuning.lease.total_seconds())


@mutation(no.InvalidInput, no.AlreadyClaimed)
async def advance_webhook(info: Info, input: AdvanceWebhookInput) -> WebhookChanged:
    """Record what has been sent, and renew the turn. A refusal means: stop sending."""
    webhook = await commands.advance_webhook(info.context.store, info.context.caller, **given(input))
    return WebhookChanged(webhook=webhook)


@mutation(no.InvalidInput)
async def move_webhook(info: Info, input: MoveWebhookInput) -> WebhookChanged:
    """Move a webhook forward to skip events, or back to have them sent again."""
    webhook = await commands.move_webhook(info.context.store, info.context.caller, **given(input))
    return WebhookChanged(webhook=webhook)


@mutation(no.InvalidInput)
async def delete_webhook(info: Info, input: DeleteWebhookInput) -> WebhookChanged:
    """Forget a webhook's place. A worker that still names it starts it again from the present."""
    webhook = await commands.delete_webhook(info.context.store, info.context.caller, **given(input))
    return WebhookChanged(webhook=webhook)
