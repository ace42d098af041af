"""What becomes of cards when their session ends or their agent leaves."""

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.agents.budgets import over_budget
from wakeboard.models.cards import retrying
from wakeboard.models.cards.budget_parking import park_for_budget
from wakeboard.models.cards.changes import park, save_card, without_run, without_wake
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.cards import CARD, OPEN_CARDS_OF
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card, CardStatus, ParkReason
from wakeboard.models.records.recovery import OVER_BUDGET
from wakeboard.models.unit_of_work import UnitOfWork


def release_cards(uow: UnitOfWork, ended: follow_ups.SessionEnded) -> None:
    """In the transaction that ends the session, so that no card is ever held by a run that is over."""
    session = ended.session
    uow.expect(CARD(card_id) for card_id in session.held_cards)
    for card_id in session.held_cards:
        before = uow.require(CARD(card_id))
        if session.id not in before.runs:
            continue
        card = without_run(before, session.id)
        left_unfinished = before.session_id == session.id and card.status in (CardStatus.TODO, CardStatus.DOING)
        if left_unfinished and card.blocked_by:
            save_card(uow, before, replace(card, status=CardStatus.BLOCKED), reason="blockers_open", by=SYSTEM)
        elif left_unfinished:
            _retry_or_park(uow, before, card, ended)
        else:
            save_card(uow, before, card, reason="released", by=SYSTEM, session_id=session.id)


def _retry_or_park(uow: UnitOfWork, before: Card, card: Card, ended: follow_ups.SessionEnded) -> None:
    session = ended.session
    agent = uow.require(AGENT(session.agent_id))
    how = f"was stopped by {session.stopped_by}" if session.stopped_by else f"ended ({session.stop_reason})"
    ending = f"Session {session.id} {how} with this card still {card.status.lower()}."
    outcome = retrying.another_try(uow, card, ended)
    if isinstance(outcome, Card):
        again = without_wake(replace(outcome, status=CardStatus.TODO))
        reason = str(again.wake_reason).lower()
        save_card(uow, before, again, reason=reason, by=SYSTEM, session_id=session.id)
    elif card.claim_deferred:
        save_card(uow, before, without_wake(card), reason="wake_cleared", by=SYSTEM)
    elif session.stop_reason == OVER_BUDGET and over_budget(uow, agent):
        park_for_budget(uow, card, agent, ending, reason="parked")
    else:
        park(uow, card, outcome, f"{ending}{retrying.explained(outcome)} Parked for the board's owner.")


def take_cards_from(uow: UnitOfWork, deleted: follow_ups.AgentDeleted) -> None:
    """Unassign a deleted agent's open cards, and park the one that it was doing."""
    agent, board_ids = deleted
    uow.expect(OPEN_CARDS_OF(board_id, agent.name) for board_id in board_ids)
    cards = uow.find(
        OPEN_CARDS_OF(board_ids[0], agent.name),
        lambda card: (
            (card.assignee, card.organization_id) == (agent.name, agent.organization_id)
            and card.status is not CardStatus.DONE
        ),
    )
    uow.expect(SESSION(session_id) for card in cards for session_id in card.runs)
    for before in cards:
        card = replace(without_wake(before), assignee=None, deleted_assignee=agent.name, session_id=None)
        if card.status is CardStatus.DOING and before.in_flight:
            park(
                uow,
                card,
                ParkReason.AGENT_DELETED,
                f"Its assignee, {agent.name}, was deleted. Parked for the board's owner.",
            )
        else:
            save_card(uow, before, card, reason="agent_deleted")
