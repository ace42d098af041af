"""Putting a new card on a board."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.agents.members import member
from wakeboard.models.cards import checks, goals, moving
from wakeboard.models.cards.assigning import handed_to
from wakeboard.models.cards.blockers import check_blocker_count, with_blockers
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.gated_moves import in_backlog
from wakeboard.models.ids import derived_id
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.refusals import MissingTitle
from wakeboard.models.unit_of_work import UnitOfWork


@dataclass(slots=True, kw_only=True)
class Draft:
    """What a caller asks for. None is the default, in every field."""

    title: str | None = None
    body: str | None = None
    status: CardStatus | None = None
    assignee: str | None = None
    blocked_by: Sequence[str] | None = None
    key: str | None = None
    priority: int | None = None
    labels: Sequence[str] | None = None
    parent_id: str | None = None
    metadata: Any = None

    def check(self) -> None:
        check_title(self.title)
        text.check_text("body", self.body, text.PROSE)
        text.check_text("assignee", self.assignee, text.PROSE)
        if self.key is not None:
            text.check_filled("key", self.key, text.KEY)
        text.check_priority(self.priority)
        check_blocker_count(self.blocked_by or ())
        self.labels = text.clean_labels(self.labels or ())
        if self.metadata is not None:
            text.check_metadata(self.metadata)

    def repeatable_id(self, caller: Caller, board_id: str) -> str | None:
        """The id that a repeat of this create would have too. None if every create makes a new card."""
        if self.key is not None:
            return keyed_id(board_id, self.key)
        return caller.session_id and derived_id("crd", board_id, caller.session_id, (self.title or "").strip())


def keyed_id(board_id: str, key: str) -> str:
    return derived_id("crd", board_id, "key", key)


def check_title(title: str | None) -> None:
    if text.is_blank(title):
        raise MissingTitle("A card needs a title. Give one that says what is to be done.")
    text.check_text("title", title, text.TITLE)


def blank_card(uow: UnitOfWork, board_id: str, card_id: str, title: str) -> Card:
    """Save it before another card is made: the event of its creation is what uses its number up."""
    board = uow.board(board_id)
    return Card(
        id=card_id,
        organization_id=board.organization_id,
        board_id=board_id,
        number=board.last_card + 1,
        title=title.strip(),
        created_by_id=uow.caller.id,
        created_by_name=uow.caller.name,
        created_at=uow.now,
        updated_at=uow.now,
    )


def create(uow: UnitOfWork, board_id: str, card_id: str, draft: Draft) -> Card:
    """`draft` has been checked."""
    parent_id = goals.default_parent_id(uow, board_id) if draft.parent_id is None else draft.parent_id
    card = replace(
        blank_card(uow, board_id, card_id, draft.title or ""),
        body=draft.body or "",
        priority=draft.priority or 0,
        labels=tuple(draft.labels or ()),
        metadata=draft.metadata or {},
        parent_id=None if parent_id is None else checks.card_on(uow, board_id, parent_id).id,
    )
    if draft.blocked_by:
        card = with_blockers(uow, card, draft.blocked_by)
    if draft.assignee is not None:
        card = handed_to(uow, card, member(uow, draft.assignee).name)

    if uow.board(board_id).gates:
        card = in_backlog(uow, card, draft.status)
    elif draft.status is CardStatus.DOING:
        card = moving.claimed(uow, card)
    elif draft.status is CardStatus.DONE:
        checks.require_unblocked(card)
        card = replace(checks.with_note(card, draft.body), status=CardStatus.DONE)
        checks.require_note(card)
    elif draft.status is CardStatus.BLOCKED or card.blocked_by:
        card = moving.blocked(uow, card)
    goals.count_new_card(uow, card)
    return save_card(uow, None, card)
