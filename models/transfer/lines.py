"""The lines of an export or an import. Each is a JSON object with one member, which says what it holds."""

from datetime import datetime
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from wakeboard.models.cards.changes import without_wake
from wakeboard.models.cards.hand_ins import with_change, withdrawn
from wakeboard.models.cards.waiting import is_in_flight, is_ready
from wakeboard.models.records.board import Board, Digest
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.transfer.format import EXPORTED


class Header(msgspec.Struct, frozen=True):
    format: int
    exported_at: datetime
    # Whether the key could read notes and attachments.
    content: bool


class NewCard(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A card from elsewhere. `blocked_by` and `parent` name others by key, or by their id on the board."""

    key: str
    title: str
    body: str = ""
    note: str | None = None
    status: CardStatus = CardStatus.TODO
    # With the status DONE: it was given up, not finished.
    cancelled: bool = False
    # With the status BLOCKED: it stays parked even when its blockers are done.
    parked_because: str | None = None
    assignee: str | None = None
    priority: Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)] = 0
    labels: tuple[str, ...] = ()
    blocked_by: tuple[str, ...] = ()
    parent: str | None = None
    metadata: dict[str, Any] = msgspec.field(default_factory=dict)
    comments: tuple[str, ...] = ()
    created_at: datetime | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    # It comes from another tracker, whose keys are unique, and whose people and other projects are unknown here.
    foreign: bool = False
    # Though it is foreign, another project may have the same key, as with an issue's number.
    local_key: bool = False


# The type of each member that a line may have.
_MEMBERS: dict[str, Any] = {
    "wakeboard": Header,
    **{kind: exported for kind, (_, exported) in EXPORTED.items()},
    "end": bool,
    "new_card": NewCard,
}
FileLine = msgspec.defstruct(
    "FileLine", [(kind, member | None, None) for kind, member in _MEMBERS.items()], forbid_unknown_fields=True
)


def bad_line(line: int, problem: object) -> InvalidInput:
    return InvalidInput(f"Line {line}: {problem}", "records")


def card_without_run_state(card: Card) -> Card:
    """Running sessions are not exported, so the card must not wait for one to end."""
    card = replace(card, session_id=None, runs={}, stopping={}, claim_deferred=False)
    if card.change and card.change.running:
        problem = f"It was exported before the work of session {card.change.session_id} was committed."
        card = with_change(withdrawn(card), running=False, problem=problem)
    if card.status is CardStatus.TODO:
        card = without_wake(card)
    return replace(card, ready=is_ready(card), in_flight=is_in_flight(card))


def session_without_run_state(session: Session, now: datetime) -> Session:
    """The session as ended, without its message and result, and without the token and lease that would let it run."""
    if session.live:
        session = replace(session, status=SessionStatus.CANCELLED, stop_reason="exported", ended_at=now)
    session = replace(session, message=None, result=None, later_card_id=None, held_cards=())
    return replace(session, started_by=None, attempt=None, token_hash=None, lease_until=None)


def board_without_run_state(board: Board) -> Board:
    gating = board.gating and replace(board.gating, open_reviews={}, counts=replace(board.gating.counts, woken=0))
    digest = Digest(due_at=board.digest.due_at, stamping_through=board.digest.stamping_through)
    return replace(
        board, gating=gating, digest=digest, sweep_at=None, cooldowns={}, failed_cards={}, next_retry_at=None
    )
