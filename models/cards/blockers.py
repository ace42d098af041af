"""Making a card wait on others."""

from collections.abc import Sequence

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.cards import wake_limit
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.checks import card_on, is_owner, require_open
from wakeboard.models.cards.cycles import require_no_cycle
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.refusals import NotAllowed
from wakeboard.models.unit_of_work import UnitOfWork

MOST_BLOCKERS = 50


def check_blocker_count(blocker_ids: Sequence[str]) -> None:
    text.check_count("blocked_by", blocker_ids, MOST_BLOCKERS)


def with_blockers(uow: UnitOfWork, card: Card, blocker_ids: Sequence[str]) -> Card:
    """The card with exactly these blockers. Its status is the caller's to settle."""
    unique = tuple(dict.fromkeys(blocker_ids))
    check_blocker_count(unique)
    uow.expect(CARD(blocker_id) for blocker_id in unique)
    blockers = [card_on(uow, card.board_id, blocker_id) for blocker_id in unique]
    still_open = tuple(blocker.id for blocker in blockers if blocker.status is not CardStatus.DONE)
    return replace(card, blockers=unique, blocked_by=still_open)


def add_blockers(uow: UnitOfWork, before: Card, blocker_ids: Sequence[str]) -> Card:
    card = with_blockers(uow, before, [*before.blockers, *blocker_ids])
    require_open(before)
    caller = uow.caller
    if not (caller.is_key or caller.agent == before.assignee or is_owner(uow, before)):
        raise NotAllowed("Only the card's assignee or the board's owner can make it wait. Comment on it instead.")
    require_no_cycle(uow, before, card)
    if card.blocked_by != before.blocked_by:
        # Naming what a parked card waits for answers the question that parked it: from now on it heals.
        card = replace(wake_limit.revive(uow, card), status=CardStatus.BLOCKED)
    return save_card(uow, before, card)
