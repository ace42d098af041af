"""What is due, and why everything else waits. The sweep and `Card.waiting` both ask here, so they cannot disagree."""

from collections.abc import Sequence
from datetime import datetime
from enum import auto
from typing import Protocol

import msgspec

from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card, CardStatus, ParkReason
from wakeboard.models.records.change import Change, ChangeState
from wakeboard.models.records.gate import Clause, Gate, Stage
from wakeboard.models.storage.rows import Choice


class WaitReason(Choice):
    UNASSIGNED = auto()
    BLOCKERS = auto()
    ASSIGNEE_BUSY = auto()
    EARLIER_SESSION = auto()
    GATEWAY = auto()
    NO_SESSION = auto()
    OVER_BUDGET = auto()
    PARKED = auto()
    WAKE_LIMIT = auto()
    PAUSED = auto()
    SCHEDULE = auto()
    PLAN = auto()
    WIP = auto()
    REVIEW = auto()
    CHECK = auto()
    APPROVAL = auto()
    COOLDOWN = auto()
    RETRY = auto()
    ANSWER = auto()
    LANDING = auto()


class Waiting(msgspec.Struct, frozen=True):
    reason: WaitReason
    message: str
    until: datetime | None = None
    park_reason: ParkReason | None = None


class NumberedCard(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def number(self) -> int: ...


# The sweep wakes a card that has this answer, so readers see it only for an instant.
DUE = Waiting(WaitReason.GATEWAY, "It is due, and its session is about to be queued.")
_UNASSIGNED = Waiting(WaitReason.UNASSIGNED, "Nobody is assigned. Assign it to start an agent.")
_SCHEDULED = Waiting(WaitReason.SCHEDULE, "It waits for its schedule's next fire.")
_NO_SESSION = Waiting(WaitReason.NO_SESSION, "It is marked as doing, but no session works on it.")
_PLAN = Waiting(WaitReason.PLAN, "It has no plan yet. The board's owner must give it criteria and a worker.")
_NO_ROOM_TO_START = Waiting(WaitReason.WIP, "IN_PROGRESS is full. It starts when there is room.")
_NO_ROOM_IN_REVIEW = Waiting(WaitReason.WIP, "It is submitted, and enters IN_REVIEW when there is room.")


def is_in_flight(card: Card) -> bool:
    """Whether it takes up its assignee."""
    if card.is_submitted:
        return False
    return card.status is CardStatus.DOING or (card.status is CardStatus.TODO and card.woken_session_id is not None)


def is_ready(card: Card) -> bool:
    """Whether nothing about the card itself keeps it from being woken."""
    return own_waiting(card) is DUE


def depends_on_board(card: Card) -> bool:
    """Whether `why_waiting` can differ from `own_waiting`."""
    return card.ready or (card.session_id is not None and not card.runs[card.session_id].started)


def own_waiting(card: Card) -> Waiting | None:
    """Why it waits, as far as the card alone can tell."""
    if card.status is CardStatus.DONE:
        return None
    if card.change and card.is_submitted and (waiting := _landing_reason(card.change)):
        return waiting
    if card.gate and (waiting := _gate_reason(card.gate)):
        return waiting
    if card.session_id and card.status is not CardStatus.BLOCKED:
        return None if card.runs[card.session_id].started else _queued_reason(card)
    return _NO_SESSION if card.status is CardStatus.DOING else _own_reason(card) or DUE


def why_waiting(card: Card, board: Board, in_flight: Sequence[NumberedCard]) -> Waiting | None:
    """`in_flight` are the other cards that take up its assignee on this board."""
    if card.ready and board.archived_at:
        return Waiting(WaitReason.PAUSED, "The board is archived. Unarchive it to start this card.")
    if card.ready and board.paused:
        return Waiting(WaitReason.PAUSED, "The board is paused. Resume it to start this card.")
    if board.cooldowns and depends_on_board(card) and board.holds_back(name := card.assignee or ""):
        return Waiting(
            WaitReason.COOLDOWN, board.cooldowns[name].explained(name), board.cooldowns[name].starts_again_at
        )
    if card.ready and in_flight:
        held = min(in_flight, key=lambda other: other.number)
        return Waiting(WaitReason.ASSIGNEE_BUSY, f"{card.assignee} is busy with {held.id}.")
    if card.ready and card.gate and board.gating and not board.gating.has_room_to_wake:
        return _NO_ROOM_TO_START
    if depends_on_board(card) and (until := board.out_of_budget.get(card.assignee or "")):
        return Waiting(
            WaitReason.OVER_BUDGET, f"{card.assignee} is over budget until {until:%Y-%m-%d %H:%M} UTC.", until
        )
    return own_waiting(card)


def _queued_reason(card: Card) -> Waiting:
    queued = f"Session {card.session_id} is queued."
    if earlier := card.stopping_before():
        return Waiting(WaitReason.EARLIER_SESSION, f"{queued} It starts once the run of session {earlier} has stopped.")
    return Waiting(WaitReason.GATEWAY, f"{queued} No gateway that runs {card.assignee} has taken it yet.")


def _landing_reason(change: Change) -> Waiting | None:
    if change.running:
        return Waiting(WaitReason.LANDING, "It is handed in. Its work is committed once its run has stopped.")
    if change.state is ChangeState.APPROVAL:
        return Waiting(WaitReason.APPROVAL, f"A person must approve commit {change.head} before it lands.")
    if change.handed_in_at:
        doing = "is being checked" if change.state is ChangeState.CHECKING else "waits"
        return Waiting(WaitReason.LANDING, f"It {doing} in the landing queue {change.queue}.")
    return None


def _gate_reason(gate: Gate) -> Waiting | None:
    if gate.stage is not Stage.IN_REVIEW:
        return _PLAN if gate.stage is Stage.BACKLOG else _NO_ROOM_IN_REVIEW if gate.awaits_room else None
    if gate.awaits_verdict:
        reason = WaitReason.REVIEW
    else:
        reason = WaitReason.APPROVAL if gate.awaiting == (Clause.HUMAN,) else WaitReason.CHECK
    return Waiting(reason, f"Revision {gate.revision} is in review, and waits for: {', '.join(gate.awaiting)}.")


def _own_reason(card: Card) -> Waiting | None:
    if card.parked_because is not None:
        reason = WaitReason.WAKE_LIMIT if card.at_wake_limit else WaitReason.PARKED
        reason = WaitReason.ANSWER if card.question else reason
        return Waiting(reason, card.parked_because, card.retry_at, card.park_reason)
    if card.blocked_by:
        return Waiting(WaitReason.BLOCKERS, f"It waits on {', '.join(card.blocked_by)}.")
    if card.retry_at:
        message = f"Its last run was interrupted. It starts again at {card.retry_at:%Y-%m-%d %H:%M:%S} UTC."
        return Waiting(WaitReason.RETRY, message, card.retry_at)
    was_sent_back = card.change is not None and card.change.sent_back is not None
    if card.schedule_id and not (card.awaits_another_try or card.awaits_wake_for_reply or was_sent_back):
        return _SCHEDULED
    if card.deleted_assignee:
        return Waiting(WaitReason.UNASSIGNED, f"Its assignee, {card.deleted_assignee}, was deleted. Assign it again.")
    if card.assignee is None:
        return _UNASSIGNED
    if card.change and card.change.running:
        return Waiting(
            WaitReason.EARLIER_SESSION, f"The work of session {card.change.session_id} is not committed yet."
        )
    for session_id in sorted(card.runs):
        if card.runs[session_id].agent == card.assignee:
            return Waiting(WaitReason.EARLIER_SESSION, f"{card.assignee} still runs session {session_id} on this card.")
    return None
