"""The writes to cards. Each checks rights and input, finds the board, and hands its rule to the write path."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, Unpack

from msgspec import UNSET, UnsetType

from wakeboard.models import text
from wakeboard.models.access.withholding import answers_with
from wakeboard.models.agents.members import named
from wakeboard.models.boards.refs import no_board, reaches, writable_board
from wakeboard.models.cards import assigning, blockers, cancelling, creating, displacing, editing, moving
from wakeboard.models.cards.checks import card_on, unknown_card
from wakeboard.models.cards.gated_moves import through_gate
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.cards import CARD, DEPENDENTS, IN_FLIGHT
from wakeboard.models.named_queries.sessions import LIVE_SESSIONS_ON
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.comment import Comment
from wakeboard.models.refusals import InvalidInput, MissingAssignee, MissingCard, Refusal, UnsupportedUpdate
from wakeboard.models.storage.query import Query
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

T = TypeVar("T")


@answers_with(Card)
async def create_card(store: Store, caller: Caller, *, board: str | None = None, **fields: Any) -> tuple[Card, bool]:
    """`fields` are those of `creating.Draft`. Returns the card, and whether this call created it."""
    caller.require(Scope.AGENTS_WRITE, Tool.BOARD_WRITE)
    board_id = await writable_board(store, caller, board)
    draft = creating.Draft(**fields)
    draft.check()
    repeatable_id = draft.repeatable_id(caller, board_id)

    def rule(uow: UnitOfWork) -> tuple[Card, bool]:
        if repeatable_id and (existing := uow.get(CARD(repeatable_id))):
            return existing, False
        return creating.create(uow, board_id, repeatable_id or new_id("crd"), draft), True

    cards = [CARD(card_id) for card_id in (repeatable_id, draft.parent_id, *(draft.blocked_by or ())) if card_id]
    card, created = await store.write(caller, board_id, rule, expects=[*cards, *_agent_named(caller, draft.assignee)])
    store.remember_location(CARD(card.id), card)
    return card, created


@answers_with(Card)
async def update_card(
    store: Store, caller: Caller, *, card_id: str | None, status: CardStatus | None = None, note: str | None = None
) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_WRITE)
    if status is None:
        raise UnsupportedUpdate("An update needs a status. To write only a note, repeat the card's present status.")
    text.check_text("note", note, text.PROSE)
    expects: list[Query[Any]] = [DEPENDENTS(card_id)] if status is CardStatus.DONE else []
    if status is CardStatus.DONE and caller.is_key:
        expects.append(LIVE_SESSIONS_ON(card_id))  # Its runs will be stopped.
    if status is CardStatus.DOING and caller.agent:
        expects.append(IN_FLIGHT(caller.home_board, caller.agent))
    return await write_card(
        store, caller, card_id, lambda uow, card: moving.move(uow, card, status, note), expects, status
    )


@answers_with(Card)
async def comment_on_card(
    store: Store,
    caller: Caller,
    *,
    card_id: str | None,
    body: str | None,
    board: str | None = None,
    attachment_ids: Sequence[str] | None = None,
) -> Comment:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_WRITE)
    text.check_filled("body", body, text.PROSE)

    def rule(uow: UnitOfWork, card: Card) -> Comment:
        return add_comment(uow, card, body or "", caller, attachment_ids=attachment_ids)

    return await write_card(store, caller, card_id, rule, board=board)


@answers_with(Card)
async def assign_card(
    store: Store, caller: Caller, *, card_id: str | None, assignee: str | UnsetType | None = UNSET
) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_WRITE)
    if assignee is UNSET or (assignee is not None and text.is_blank(assignee)):
        raise MissingAssignee("Give an assignee: an agent's name, or null to unassign.")
    text.check_text("assignee", assignee, text.PROSE)
    expects = _agent_named(caller, assignee)

    def rule(uow: UnitOfWork, card: Card) -> Card:
        if caller.is_key and editing.needs_taking_over(card, assignee):
            return editing.take_over(uow, card, assignee)
        return assigning.assign(uow, card, assignee)

    return await write_card(store, caller, card_id, rule, expects)


@answers_with(Card, "status")
async def add_blockers(store: Store, caller: Caller, *, card_id: str | None, blocked_by: Sequence[str]) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_WAIT)
    if not blocked_by:
        raise InvalidInput("Name at least one card to wait on.", "blocked_by")
    blockers.check_blocker_count(blocked_by)
    return await write_card(store, caller, card_id, lambda uow, card: blockers.add_blockers(uow, card, blocked_by))


@answers_with(Card, "status", "outcome")
async def cancel_card(
    store: Store, caller: Caller, *, card_id: str | None, reason: str, with_children: bool | None = False
) -> Card:
    card_id = begin_card_write(caller, card_id, Tool.BOARD_CANCEL)
    text.check_filled("reason", reason, text.PROSE)

    def rule(uow: UnitOfWork, card: Card) -> Card | Refusal:
        return cancelling.cancel(uow, card, reason, bool(with_children))

    return await write_card(store, caller, card_id, rule, [DEPENDENTS(card_id)])


@answers_with(Card)
async def edit_card(
    store: Store,
    caller: Caller,
    *,
    card_id: str | None,
    expected_version: int | None = None,
    board: str | None = None,
    **edit: Unpack[editing.Edit],
) -> Card:
    card_id = begin_card_write(caller, card_id, None)
    editing.plain_changes(edit)  # Bad input is refused before an unknown card is.

    def rule(uow: UnitOfWork, card: Card) -> Card:
        return editing.edit_card(uow, card, edit, expected_version)

    return await write_card(
        store, caller, card_id, rule, _agent_named(caller, edit.get("assignee")), edit.get("status"), board
    )


def begin_card_write(caller: Caller, card_id: str | None, tool: Tool | None, scope: Scope = Scope.AGENTS_WRITE) -> str:
    """The checks that come before any other refusal."""
    caller.require(scope, tool)
    if caller.session_id and caller.home is None:
        raise no_board(caller)
    if card_id is None or text.is_blank(card_id):
        raise MissingCard("Give the id of the card. Read the board to find it.")
    return card_id


async def write_card(
    store: Store,
    caller: Caller,
    card_id: str,
    rule: Callable[[UnitOfWork, Card], T | Refusal],
    expects: Iterable[Query[Any]] = (),
    status: CardStatus | None = None,
    board: str | None = None,
) -> T:
    """A gate needs to know the `status` that the caller asks for. With `board`, the card must be on that one."""
    board_id = await (board_holding(store, caller, card_id) if board is None else writable_board(store, caller, board))

    def on_card(uow: UnitOfWork) -> T | Refusal:
        card = card_on(uow, board_id, card_id)
        result = through_gate(uow, card, rule, status) if card.gate else rule(uow, card)
        return displacing.after_write(uow, card, result)

    return await store.write(caller, board_id, on_card, expects=[CARD(card_id), *expects])


async def board_holding(store: Store, caller: Caller, card_id: str) -> str:
    if caller.session_id and caller.home_board:
        return caller.home_board
    location = await store.locate(CARD(card_id))
    if location is None or not reaches(caller, *location):
        raise unknown_card(card_id)
    return location.lock_id


def _agent_named(caller: Caller, name: str | None) -> list[Query[Any]]:
    return [named(caller.organization_id, name)] if name else []
