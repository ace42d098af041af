from datetime import datetime
from enum import auto

import msgspec

from wakeboard.models.ids import derived_id
from wakeboard.models.records.card import Card
from wakeboard.models.storage.rows import Choice


class NeedKind(Choice):
    """In the order in which they are listed. Those that hold up many cards come first."""

    CANNOT_WORK = auto()
    NO_WORKER = auto()
    LANDING_HELD = auto()
    SYNC_PROBLEM = auto()
    PAUSED = auto()
    OVER_BUDGET = auto()
    QUESTION = auto()
    APPROVAL = auto()
    CHECK = auto()
    PLAN = auto()
    UNASSIGNED = auto()
    NO_SESSION = auto()
    WAKE_LIMIT = auto()
    PARKED = auto()


class NeedAction(Choice):
    REPLY = auto()
    RETRY = auto()
    RELEASE = auto()
    ASSIGN = auto()
    PLAN = auto()
    REPLAN = auto()
    REVIEW_AGAIN = auto()
    SET_REVIEWERS = auto()
    RECORD_CHECK = auto()
    APPROVE = auto()
    APPROVE_CHANGE = auto()
    RAISE_BUDGET = auto()
    RESUME_AGENT = auto()
    RESUME_BOARD = auto()
    CANCEL = auto()
    # These are done outside the API.
    START_WORKER = auto()
    MEND_LANDING = auto()
    MEND_SYNC = auto()


class Need(msgspec.Struct, frozen=True, kw_only=True):
    # The same for as long as the cause is, which is how a notifier knows what it has announced.
    id: str
    kind: NeedKind
    title: str
    message: str
    actions: tuple[NeedAction, ...]
    since: datetime | None = None
    board_id: str | None = None
    card_id: str | None = None
    agent: str | None = None
    session_id: str | None = None


class NeedsYou(msgspec.Struct, frozen=True):
    items: list[Need]
    has_more: bool

    @property
    def count(self) -> int:
        return len(self.items)


def need_id(kind: NeedKind, *cause: object) -> str:
    return derived_id("ndy", kind, *map(str, cause))


def card_need(card: Card, kind: NeedKind, message: str, *actions: NeedAction, session_id: str | None = None) -> Need:
    """A card that has been started, submitted or has asked again since needs a person anew."""
    attempt = (
        card.wake_count,
        card.gate and card.gate.revision,
        card.handed_in,
        card.question and card.question.comment_id,
    )
    return Need(
        id=need_id(kind, card.id, card.park_reason, *attempt),
        kind=kind,
        title=card.title,
        message=message,
        actions=actions,
        since=card.question.asked_at if card.question else card.updated_at,
        board_id=card.board_id,
        card_id=card.id,
        agent=card.assignee,
        session_id=session_id,
    )
