from wakeboard.models import text
from wakeboard.models.access.withholding import answers_with
from wakeboard.models.boards.refs import writable_board
from wakeboard.models.errors import BadInput
from wakeboard.models.history.queries import event_number
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.webhook import WEBHOOK, Webhook
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.store import Store
from wakeboard.models.webhooks import rules

_PROBLEM_CHARACTERS = 500


@answers_with(Webhook)
async def ensure_webhook(store: Store, caller: Caller, *, name: str, board: str | None = None) -> tuple[Webhook, bool]:
    """For whoever applies a team file, and for its worker."""
    if not caller.has(Scope.AGENTS_WRITE):
        _require_sender(caller)
    text.check_filled("name", name, text.NAME)
    board_id = await writable_board(store, caller, board)
    return await store.write(caller, board_id, lambda uow: rules.ensure(uow, board_id, name))


async def claim_webhook(store: Store, caller: Caller, *, webhook_id: str, holder: str) -> Webhook:
    _require_sender(caller)
    text.check_filled("holder", holder, text.KEY)
    board_id = await _board_of(store, caller, webhook_id)
    return await store.write(caller, board_id, lambda uow: rules.claim(uow, webhook_id, holder))


async def advance_webhook(
    store: Store,
    caller: Caller,
    *,
    webhook_id: str,
    holder: str,
    cursor: str,
    problem: str | None = None,
    release: bool | None = None,
) -> Webhook:
    _require_sender(caller)
    text.check_text("problem", problem, _PROBLEM_CHARACTERS)
    board_id = await _board_of(store, caller, webhook_id)
    number = await _number_at(store, board_id, cursor)
    return await store.write(
        caller,
        board_id,
        lambda uow: rules.advance(uow, webhook_id, holder, cursor, number, problem, bool(release)),
        expects=[WEBHOOK(webhook_id)],
    )


@answers_with(Webhook)
async def move_webhook(store: Store, caller: Caller, *, webhook_id: str, cursor: str | None = None) -> Webhook:
    caller.require(Scope.AGENTS_WRITE)
    board_id = await _board_of(store, caller, webhook_id)
    number = await _number_at(store, board_id, cursor)
    return await store.write(caller, board_id, lambda uow: rules.move(uow, webhook_id, cursor, number))


@answers_with(Webhook, "deleted")
async def delete_webhook(store: Store, caller: Caller, *, webhook_id: str) -> Webhook:
    caller.require(Scope.AGENTS_WRITE)
    board_id = await _board_of(store, caller, webhook_id)
    return await store.write(caller, board_id, lambda uow: rules.delete(uow, webhook_id))


def _require_sender(caller: Caller) -> None:
    caller.require(Scope.SESSIONS_WRITE)
    caller.require(Scope.AGENTS_READ)


async def _board_of(store: Store, caller: Caller, webhook_id: str) -> str:
    webhook = await store.read.one(WEBHOOK(webhook_id))
    if webhook is None or webhook.organization_id != caller.organization_id:
        raise rules.unknown_webhook(webhook_id)
    return webhook.board_id


async def _number_at(store: Store, board_id: str, cursor: str | None) -> int:
    try:
        return await event_number(store, board_id, cursor)
    except BadInput as error:
        raise InvalidInput(str(error), "cursor") from None
