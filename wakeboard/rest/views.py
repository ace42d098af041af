"""Converts the models' records to the JSON types in `wire`."""

from collections.abc import Callable
from typing import Any, TypeVar

from msgspec import UNSET, Struct
from msgspec.structs import asdict, replace

from wakeboard.models.access.withholding import is_partial, is_withheld
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event
from wakeboard.models.records.session import Session
from wakeboard.models.storage.paging import Page
from wakeboard.rest import wire

T = TypeVar("T")
W = TypeVar("W")
S = TypeVar("S", bound=Struct)
# The fields that a record has under another name.
_STORED: dict[type, dict[str, str]] = {
    wire.Board: {"agent_id": "owner_id", "cards": "counts", "archived_cards": "counts"},
    wire.Session: {"usage": "tokens", "consumed_micro_usd": "micro_usd"},
}


def _lower(choice: str | None) -> Any:
    return choice and choice.lower()


def _without_blanks(record: object, view: S) -> S:
    """A write's answer to a caller that may not read leaves out what is withheld."""
    if not is_partial(record):
        return view
    stored = _STORED.get(type(view), {})
    return replace(
        view, **{name: UNSET for name in view.__struct_fields__ if is_withheld(record, stored.get(name, name))}
    )


def page(found: Page[T], view: Callable[[T], W]) -> wire.Page[W]:
    return wire.Page(
        list(map(view, found.nodes)), found.has_next_page, found.end_cursor if found.has_next_page else None
    )


def board(board: Board) -> wire.Board:
    counts = board.counts
    view = wire.Board(
        id=board.id,
        agent_id=board.owner_id,
        cards=wire.Counts(counts.todo, counts.doing, counts.blocked, counts.done),
        archived_cards=counts.archived,
        paused=board.paused,
        max_wakes=board.max_wakes,
        max_cards=board.max_cards,
        archived_at=board.archived_at,
        created_at=board.created_at,
    )
    return _without_blanks(board, view)


def card(card: Card) -> wire.Card:
    view = wire.Card(
        id=card.id,
        board_id=card.board_id,
        title=card.title,
        body=card.body,
        note=card.note,
        status=_lower(card.status),
        outcome=_lower(card.outcome),
        assignee=card.assignee,
        blocked_by=card.blocked_by,
        woken_session_id=card.woken_session_id,
        reported_status=_lower(card.reported_status),
        wake_count=card.wake_count,
        priority=card.priority,
        labels=card.labels,
        created_at=card.created_at,
        updated_at=card.updated_at,
        archived_at=card.archived_at,
    )
    return _without_blanks(card, view)


def event(event: Event) -> wire.Event:
    return wire.Event(
        cursor=event.cursor,
        number=event.number,
        board_id=event.board_id,
        kind=_lower(event.kind),
        reason=event.reason,
        actor_id=event.actor_id,
        actor_name=event.actor_name,
        card_id=event.card_id,
        comment_id=event.comment_id,
        session_id=event.session_id,
        changes=[wire.FieldChange(change.field, change.before, change.after) for change in event.changes],
        created_at=event.at,
    )


def comment(comment: Comment) -> wire.Comment:
    return wire.Comment(comment.id, comment.card_id, comment.author_id, comment.body, comment.created_at)


def agent(agent: Agent) -> wire.Agent:
    return wire.Agent(
        agent.id, agent.name, agent.description, agent.ceo, agent.board, agent.roster, agent.seat_id, agent.created_at
    )


def session(session: Session, message: str | None, result: str | None) -> wire.Session:
    return _without_blanks(session, wire.Session(**asdict(listed_session(session)), message=message, result=result))


def listed_session(session: Session) -> wire.ListedSession:
    return wire.ListedSession(
        id=session.id,
        agent_id=session.agent_id,
        agent=session.agent,
        status=_lower(session.status),
        cause=_lower(session.cause),
        stop_reason=session.stop_reason,
        card_id=session.card_id,
        board_id=session.board_id,
        parent_id=session.parent_id,
        metadata=session.metadata,
        usage=wire.Usage(session.usage.tokens, session.usage.micro_usd),
        consumed_micro_usd=session.usage.micro_usd,
        created_at=session.created_at,
        started_at=session.started_at,
        ended_at=session.ended_at,
    )
