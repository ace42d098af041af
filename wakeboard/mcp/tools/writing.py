from typing import Annotated, Literal

from msgspec import UNSET, UnsetType

from wakeboard.mcp.declare import about, seated, tool
from wakeboard.mcp.tools.attachments import attach, detach
from wakeboard.mcp.views import card_view, comment_view
from wakeboard.models.cards import commands
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import CardStatus
from wakeboard.models.store import Store


async def _owns_its_board(store: Store, caller: Caller) -> bool:
    return caller.is_key or caller.home == caller.agent_id


@tool(
    scope=Scope.AGENTS_WRITE,
    offered=seated,
    # An update replaces the note, and done is final.
    destructive=True,
)
async def board_write(
    store: Store,
    caller: Caller,
    *,
    op: Literal["create", "update", "comment", "assign", "attach", "detach"],
    card_id: str | None = None,
    title: str | None = None,
    body: Annotated[str | None, about("create: the brief. update: your note. comment, attach: the text.")] = None,
    status: CardStatus | None = None,
    assignee: Annotated[str | UnsetType | None, about("An agent's name; null unassigns.", nullable=True)] = UNSET,
    blocked_by: Annotated[list[str] | None, about("create: ids of cards that must be done first.")] = None,
    key: Annotated[str | None, about("create: the same key gives the same card.")] = None,
    priority: Annotated[int | None, about("create: the highest starts first.")] = None,
    labels: list[str] | None = None,
    parent_id: Annotated[str | None, about("create: by default, the card that you were woken on.")] = None,
    name: Annotated[str | None, about("attach: the file's name.")] = None,
    attachment_ids: Annotated[
        list[str] | None, about("comment: files that go with it. detach: the one to delete.")
    ] = None,
) -> object:
    """Change the board. create: a new card; needs title. update: move card_id to status: doing claims it, done needs a
    note in body and is final, blocked asks the board's owner for help. comment: add body to card_id. assign: hand
    card_id to assignee. Assigning a card starts that agent on it. attach: add a file to card_id, with the text in
    body. For a file on disk, give no body, and run the command that you get.
    """
    match op:
        case "create":
            # Some models fill every argument, with "" for those that they do not mean.
            card, created = await commands.create_card(
                store,
                caller,
                title=title,
                body=body,
                status=status,
                assignee=assignee or None,
                blocked_by=blocked_by,
                key=key or None,
                priority=priority,
                labels=labels,
                parent_id=parent_id or None,
            )
            return {"card": card_view(card), "created": created}
        case "comment":
            comment = await commands.comment_on_card(
                store, caller, card_id=card_id, body=body, attachment_ids=attachment_ids
            )
            return {"comment": comment_view(comment)}
        case "attach":
            return await attach(store, caller, card_id, name, body)
        case "detach":
            return await detach(store, caller, attachment_ids)
        case "update":
            card = await commands.update_card(store, caller, card_id=card_id, status=status, note=body)
        case "assign":
            card = await commands.assign_card(store, caller, card_id=card_id, assignee=assignee)
    return {"card": card_view(card)}


@tool(
    scope=Scope.AGENTS_WRITE,
    offered=seated,
    idempotent=True,
    description_for_keys="Make a card wait on other cards too. Its assignee is started when they are done.",
)
async def board_wait(store: Store, caller: Caller, *, card_id: str, blocked_by: list[str]) -> object:
    """Make your card wait on other cards. Then end your run: you are woken when they are done."""
    card = await commands.add_blockers(store, caller, card_id=card_id, blocked_by=blocked_by)
    if caller.is_key:  # Nothing wakes a key.
        return {"card": card_view(card)}
    if not card.blocked_by:  # To end the run now would park the card.
        return {"card": card_view(card), "next": "They are done already. Read their notes with board_read, and go on."}
    return {"card": card_view(card), "next": "End your turn now. You will be woken when they are done."}


@tool(scope=Scope.AGENTS_WRITE, offered=_owns_its_board, destructive=True, idempotent=True)
async def board_cancel(
    store: Store,
    caller: Caller,
    *,
    card_id: str,
    reason: str,
    with_children: Annotated[bool | None, about("Also the open cards below it.")] = None,
) -> object:
    """End a card that is no longer wanted, and stop its run. This is final."""
    card = await commands.cancel_card(store, caller, card_id=card_id, reason=reason, with_children=with_children)
    return {"card": card_view(card)}
