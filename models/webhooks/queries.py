from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.webhook import Webhook
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.store import Store

_PAGE = "SELECT * FROM webhooks WHERE organization_id = $1 AND id > $2 AND NOT deleted ORDER BY id LIMIT $3"


async def list_webhooks(
    store: Store, caller: Caller, *, first: int | None = None, after: str | None = None
) -> Page[Webhook]:
    caller.require(Scope.AGENTS_READ)
    size, start = page_size(first), read_position(after, "webhooks", "")
    webhooks = await store.read.select(Webhook, _PAGE, caller.organization_id, start, size + 1)
    return page_of(webhooks, size, after, lambda webhook: make_cursor("webhooks", webhook.id))


async def events_behind(store: Store, webhook: Webhook) -> int:
    (board,) = await store.read.all(BOARD(webhook.board_id))
    return board.last_event - webhook.number
