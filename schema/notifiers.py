"""The turns and the progress of whoever sends notifications. The server itself sends none."""

from datetime import datetime
from typing import NamedTuple

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.notifiers import commands
from wakeboard.models.notifiers.commands import MOST_ENTRIES
from wakeboard.models.records.notifier import Announced
from wakeboard.schema.context import Info
from wakeboard.schema.declare import field, given, holding, input_type, optional, payload, plain, shows
from wakeboard.schema.results import mutation


class _BoardCursor(NamedTuple):
    board_id: str
    cursor: str


@shows(_BoardCursor)
class BoardCursorType:
    """A place in a board's history."""

    board_id: ID = plain("The board.")
    cursor: str = plain("The last event that was dealt with.")


@shows(Announced)
class AnnouncedType:
    """What a receiver of notifications has been told."""

    need_ids: list[ID] = plain("The items of needsYou.")
    done_since: datetime | None = plain("From when finished cards are announced.")
    reported_until: datetime | None = plain("The end of the last report's period.")

    @field(list[BoardCursorType], most=MOST_ENTRIES)
    @staticmethod
    def done_cursors(root: Announced) -> list[_BoardCursor]:
        """How far each board's history has been read for finished cards."""
        return [_BoardCursor(*pair) for pair in root.done_cursors]


@input_type
class BoardCursorInput:
    """A place in a board's history."""

    board_id: ID = plain("The board.")
    cursor: str = plain("The last event that was dealt with.")


@input_type
class AnnouncedInput:
    """All that a receiver has been told. What is left out is forgotten."""

    need_ids: list[ID] | None = optional(f"Up to {MOST_ENTRIES:,} items of needsYou.")
    done_since: datetime | None = optional("From when finished cards are announced.")
    done_cursors: list[BoardCursorInput] | None = optional("How far each board's history has been read for them.")
    reported_until: datetime | None = optional("The end of the last report's period.")


@input_type
class ClaimNotifierInput:
    """A turn at sending one receiver's notifications."""

    name: str = plain("The receiver's, which all its senders share. The first claim creates it.")
    holder: str = plain("A random value for this turn.")


@input_type
class AdvanceNotifierInput:
    """A renewal of a turn, with its progress."""

    name: str = plain("As in claimNotifier.")
    holder: str = plain("As in claimNotifier.")
    announced: AnnouncedInput | None = optional("It replaces what was stored.")
    release: bool | None = optional("End the turn, so that another sender need not wait for the lease.")


@payload
class NotifierHeld:
    """The caller's turn at sending."""

    announced: AnnouncedType = holding(AnnouncedType, "What the receiver has been told so far.")
    lease_seconds: float = plain("How long the turn lasts, unless advanceNotifier renews it.")


@mutation(no.InvalidInput, no.AlreadyClaimed)
async def claim_notifier(info: Info, input: ClaimNotifierInput) -> NotifierHeld:
    """Become the only sender to a receiver. For a key with sessions:write and agents:read."""
    notifier = await commands.claim_notifier(info.context.store, info.context.caller, **given(input))
    return _held(info, notifier.announced)


@mutation(no.InvalidInput, no.AlreadyClaimed)
async def advance_notifier(info: Info, input: AdvanceNotifierInput) -> NotifierHeld:
    """Renew the turn, and store what has been announced. A refusal means: stop sending."""
    values = given(input)
    if announced := values.get("announced"):
        announced["done_cursors"] = [(each.board_id, each.cursor) for each in announced.get("done_cursors") or ()]
    notifier = await commands.advance_notifier(info.context.store, info.context.caller, **values)
    return _held(info, notifier.announced)


def _held(info: Info, announced: Announced) -> NotifierHeld:
    return NotifierHeld(announced=announced, lease_seconds=info.context.store.tuning.lease.total_seconds())  # type: ignore[arg-type]
