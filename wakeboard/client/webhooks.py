"""`client.webhooks`: each event webhook's cursor, and the lease that lets one worker at a time send it."""

from collections.abc import AsyncGenerator

from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import Record, Refusal, Writable


class Webhook(Writable, frozen=True):
    id: str
    name: str
    board_id: str
    cursor: str
    behind: int
    claimed: bool
    problem: str | None


class WebhookEnsured(Record, frozen=True):
    webhook: Webhook
    created: bool


class WebhookClaimed(Record, frozen=True):
    webhook: Webhook
    lease_seconds: float


class WebhookCalls(Calls[Mode]):
    @stream
    def all(self) -> AsyncGenerator[Webhook, None]:
        return self._link.records(Webhook, "webhooks", {})

    @call
    async def ensure(self, name: str, board: str | None = None) -> WebhookEnsured | Refusal:
        input = given(name=name, board=board)
        return await self._link.mutate_for(WebhookEnsured, "ensureWebhook", input, repeatable=True)

    @call
    async def claim(self, webhook_id: str, holder: str) -> WebhookClaimed | Refusal:
        input = {"webhookId": webhook_id, "holder": holder}
        return await self._link.mutate_for(WebhookClaimed, "claimWebhook", input, repeatable=True)

    @call
    async def advance(
        self, webhook_id: str, holder: str, cursor: str, *, problem: str | None = None, release: bool = False
    ) -> str | Refusal:
        """Record progress and renew the lease. Returns the stored cursor. A refusal means: stop sending."""
        input = given(webhookId=webhook_id, holder=holder, cursor=cursor, problem=problem, release=release)
        success = "WebhookChanged { webhook { cursor } }"
        result = await self._link.mutate("advanceWebhook", input, success, repeatable=not release)
        return result if isinstance(result, Refusal) else str(result["webhook"]["cursor"])

    @call
    async def move(self, webhook_id: str, cursor: str | None) -> Webhook | Refusal:
        """Resume sending just after an event. With None, start again from the board's first event."""
        return await self._link.change(Webhook, "moveWebhook", {"webhookId": webhook_id, "cursor": cursor})

    @call
    async def delete(self, webhook_id: str) -> Webhook | Refusal:
        return await self._link.change(Webhook, "deleteWebhook", {"webhookId": webhook_id})
