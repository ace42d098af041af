"""Taking turns to send, and keeping the place."""

from msgspec.structs import replace

from wakeboard.models import duties, text
from wakeboard.models.ids import derived_id
from wakeboard.models.records.agent import fold
from wakeboard.models.records.event import event_cursor
from wakeboard.models.records.webhook import WEBHOOK, Webhook
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.unit_of_work import UnitOfWork

_WORK = "sending this webhook"


def unknown_webhook(webhook_id: str) -> InvalidInput:
    return InvalidInput(f"There is no webhook {text.quoted(webhook_id)}.", "webhook_id")


def ensure(uow: UnitOfWork, board_id: str, name: str) -> tuple[Webhook, bool]:
    """A new one starts at the present, so that its receiver is not sent the board's whole past."""
    webhook_id = derived_id("whk", board_id, fold(name))
    found = uow.get(WEBHOOK(webhook_id))
    if found and not found.deleted:
        return found, False
    board = uow.board(board_id)
    webhook = Webhook(
        id=webhook_id,
        organization_id=board.organization_id,
        board_id=board_id,
        name=name.strip(),
        cursor=event_cursor(board_id, board.last_event, board.era),
        number=board.last_event,
    )
    return uow.put(webhook), True


def claim(uow: UnitOfWork, webhook_id: str, holder: str) -> Webhook:
    return uow.put(duties.claimed(uow, _live(uow, webhook_id), holder, _WORK))


def advance(
    uow: UnitOfWork, webhook_id: str, holder: str, cursor: str, number: int, problem: str | None, release: bool
) -> Webhook:
    webhook = duties.renewed(uow, _live(uow, webhook_id), holder, _WORK)
    if number > webhook.number:  # A request that was delayed must not take it back.
        webhook = replace(webhook, cursor=cursor, number=number)
    webhook = replace(webhook, problem=problem)
    return uow.put(duties.released(webhook) if release else webhook)


def move(uow: UnitOfWork, webhook_id: str, cursor: str | None, number: int) -> Webhook:
    """Ends the sender's turn, so that it cannot write its own place over this one."""
    webhook = _live(uow, webhook_id)
    cursor = cursor or event_cursor(webhook.board_id, 0, uow.board(webhook.board_id).era)
    return uow.put(replace(duties.released(webhook), cursor=cursor, number=number, problem=None))


def delete(uow: UnitOfWork, webhook_id: str) -> Webhook:
    return uow.put(replace(duties.released(_live(uow, webhook_id)), deleted=True))


def _live(uow: UnitOfWork, webhook_id: str) -> Webhook:
    webhook = uow.require(WEBHOOK(webhook_id))
    if webhook.deleted:
        raise unknown_webhook(webhook_id)
    return webhook
