from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.webhook import Webhook
from wakeboard.models.storage.paging import Page
from wakeboard.models.storage.querysets import fetch_page
from wakeboard.models.store import Store


async def list_webhooks(
    store: Store, caller: Caller, *, first: int | None = None, after: str | None = None
) -> Page[Webhook]:
    caller.require(Scope.AGENTS_READ)
    webhooks = Webhook.model.filter(organization_id=caller.organization_id, deleted=False)
    return await fetch_page(store.read.select, Webhook, webhooks, "webhooks", first, after)


async def events_behind(store: Store, webhook: Webhook) -> int:
    (board,) = await store.read.all(BOARD(webhook.board_id))
    return board.last_event - webhook.number
