"""Adds to a board's history, in the transaction of the change itself."""

from collections.abc import Iterable
from functools import cache

import msgspec
from msgspec.structs import replace
from pydantic.alias_generators import to_camel

from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card
from wakeboard.models.records.event import Event, EventKind, FieldChange
from wakeboard.models.records.gate import Attempt
from wakeboard.models.unit_of_work import UnitOfWork

_public_name = cache(to_camel)


def record(
    uow: UnitOfWork,
    board_id: str,
    kind: EventKind,
    *,
    reason: str | None = None,
    by: Caller | None = None,
    card: Card | None = None,
    comment_id: str | None = None,
    session_id: str | None = None,
    changes: tuple[FieldChange, ...] = (),
    attempt: Attempt | None = None,
    affected_ids: tuple[str, ...] = (),
    affects: tuple[str, ...] = (),
) -> int:
    """Signed by the caller, unless `by` says otherwise. Returns the event's number."""
    board = uow.board(board_id)
    number = board.last_event + 1
    # Servers' clocks differ, and finding events by time relies on their order.
    at = max(uow.now, board.last_event_at or uow.now)
    last_card = card.number if card and kind is EventKind.CREATED else board.last_card
    uow.put(replace(board, last_event=number, last_event_at=at, last_card=last_card, opened=True))
    actor = by or uow.caller
    uow.append(
        Event(
            board_id=board_id,
            number=number,
            era=board.era,
            kind=kind,
            reason=reason,
            actor_id=actor.id,
            actor_name=actor.name,
            at=at,
            card_id=card.id if card else None,
            comment_id=comment_id,
            session_id=session_id,
            snapshot=card.snapshot if card else None,
            changes=changes,
            attempt=attempt,
            affected_ids=affected_ids,
            affects=affects,
        )
    )
    return number


def differences(before: object | None, after: object, fields: Iterable[str]) -> tuple[FieldChange, ...]:
    """Without a `before`, every field that has a value."""
    return tuple(
        FieldChange(_public_name(field), old, new)
        for field in fields
        if (old := getattr(before, field, None)) != (new := getattr(after, field))
        or (old is not new and type(new) is dict and _spelled(old) != _spelled(new))
    )


def _spelled(value: object) -> bytes:
    """To Python, 1 equals both true and 1.0. To a reader of the JSON it does not."""
    return msgspec.json.encode(value, order="sorted")
