"""Handing a card to an agent, which is what starts that agent."""

from msgspec.structs import replace

from wakeboard.models.agents.members import member
from wakeboard.models.cards import checks, wake_limit
from wakeboard.models.cards.changes import save_card, with_run, without_wake
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.event import EventKind
from wakeboard.models.unit_of_work import UnitOfWork


def assign(uow: UnitOfWork, before: Card, assignee: str | None) -> Card:
    checks.require_open(before)
    name = None if assignee is None else member(uow, assignee).name
    if before.status is CardStatus.DOING:
        raise checks.already_claimed(before)
    if name == before.assignee and before.session_id and not before.parked:
        return before
    card = handed_to(uow, before, name)
    if name and before.parked:
        card = replace(wake_limit.revive(uow, card), status=CardStatus.BLOCKED if card.blocked_by else CardStatus.TODO)
    return save_card(uow, before, card, kind=EventKind.ASSIGNED)


def handed_to(uow: UnitOfWork, card: Card, name: str | None) -> Card:
    caller = uow.caller
    card = replace(without_wake(card), assignee=name)
    if caller.session_id and name == caller.agent:
        # It is already running, and may well claim the card itself. A second session would be a double start.
        return with_run(uow, card, caller.session_id)
    return wake_limit.refill(card) if caller.is_key else card
