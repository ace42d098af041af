from typing import Annotated, Literal

from msgspec import UNSET, UnsetType

from wakeboard.mcp.declare import Arguments, Declaration, about, seated
from wakeboard.mcp.views import card_view, comment_view
from wakeboard.models.cards import commands
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.card import CardStatus
from wakeboard.models.store import Store


class Write(Arguments):
    op: Literal["create", "update", "comment", "assign"]
    card_id: str | None = None
    title: str | None = None
    body: Annotated[str | None, about("create: the brief. update: your note. comment: the text.")] = None
    status: CardStatus | None = None
    assignee: Annotated[str | UnsetType | None, about("An agent's name; null unassigns.", nullable=True)] = UNSET
    blocked_by: Annotated[list[str] | None, about("create: ids of cards that must be done first.")] = None
    key: Annotated[str | None, about("create: the same key gives the same card.")] = None
    priority: Annotated[int | None, about("create: the highest starts first.")] = None
    labels: list[str] | None = None
    parent_id: Annotated[str | None, about("create: by default, the card that you were woken on.")] = None


class Wait(Arguments):
    card_id: str
    blocked_by: list[str]


class Cancel(Arguments):
    card_id: str
    reason: str
    with_children: Annotated[bool | None, about("Also the open cards below it.")] = None


async def _write(store: Store, caller: Caller, asked: Write) -> object:
    match asked.op:
        case "create":
            # Some models fill every argument, with "" for those that they do not mean.
            card, created = await commands.create_card(
                store,
                caller,
                title=asked.title,
                body=asked.body,
                status=asked.status,
                assignee=asked.assignee or None,
                blocked_by=asked.blocked_by,
                key=asked.key or None,
                priority=asked.priority,
                labels=asked.labels,
                parent_id=asked.parent_id or None,
            )
            return {"card": card_view(card), "created": created}
        case "comment":
            comment = await commands.comment_on_card(store, caller, card_id=asked.card_id, body=asked.body)
            return {"comment": comment_view(comment)}
        case "update":
            card = await commands.update_card(
                store, caller, card_id=asked.card_id, status=asked.status, note=asked.body
            )
        case "assign":
            card = await commands.assign_card(store, caller, card_id=asked.card_id, assignee=asked.assignee)
    return {"card": card_view(card)}


async def _wait(store: Store, caller: Caller, asked: Wait) -> object:
    card = await commands.add_blockers(store, caller, card_id=asked.card_id, blocked_by=asked.blocked_by)
    return {"card": card_view(card)}


async def _cancel(store: Store, caller: Caller, asked: Cancel) -> object:
    card = await commands.cancel_card(
        store, caller, card_id=asked.card_id, reason=asked.reason, with_children=asked.with_children
    )
    return {"card": card_view(card)}


async def _owns_its_board(store: Store, caller: Caller) -> bool:
    return caller.is_key or caller.home == caller.agent_id


BOARD_WRITE = Declaration(
    name=Tool.BOARD_WRITE,
    description=(
        "Change the board. create: a new card; needs title. update: move card_id to status: doing claims it,"
        " done needs a note in body and is final, blocked asks the board's owner for help. comment: add body to"
        " card_id. assign: hand card_id to assignee. Assigning a card starts that agent on it."
    ),
    arguments=Write,
    run=_write,
    scope=Scope.AGENTS_WRITE,
    offered=seated,
    # An update replaces the note, and done is final.
    destructive=True,
)
BOARD_WAIT = Declaration(
    name=Tool.BOARD_WAIT,
    description="Make your card wait on other cards. Then end your run: you are woken when they are done.",
    arguments=Wait,
    run=_wait,
    scope=Scope.AGENTS_WRITE,
    offered=seated,
    idempotent=True,
)
BOARD_CANCEL = Declaration(
    name=Tool.BOARD_CANCEL,
    description="End a card that is no longer wanted, and stop its run. This is final.",
    arguments=Cancel,
    run=_cancel,
    scope=Scope.AGENTS_WRITE,
    offered=_owns_its_board,
    destructive=True,
    idempotent=True,
)
