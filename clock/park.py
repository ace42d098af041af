"""Parks a due card whose wake cannot start. One whose session ends is parked there and then: see cards/parking.py."""

from wakeboard.models.agents.budget_marks import mark_out_of_budget
from wakeboard.models.agents.budgets import over_budget
from wakeboard.models.cards import wake_limit
from wakeboard.models.cards.budget_parking import park_for_budget
from wakeboard.models.cards.changes import park
from wakeboard.models.gates.blocking import block
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.card import Card, ParkReason
from wakeboard.models.records.gate import Stop
from wakeboard.models.stages.clauses import to_start
from wakeboard.models.stages.state import policy_of
from wakeboard.models.unit_of_work import UnitOfWork


def parked_instead(uow: UnitOfWork, card: Card, agent: Agent) -> bool:
    if card.gate and not card.gate.planned:  # Only the stand-in for a damaged gate is due without a plan.
        because = "Its stored gate was damaged, and is now in its metadata. Parked for the board's owner to plan again."
        park(uow, card, ParkReason.GATE, because)
    elif card.gate and (failing := to_start(card.gate, policy_of(uow, card))):
        block(uow, card, Stop(failing[0]))
    elif not wake_limit.allows_wake(uow, card):
        because = (
            f"It was started {wake_limit.starts(card)} times without finishing, which is the wake limit."
            " A person needs to look at it, and move or assign it."
        )
        park(uow, card, ParkReason.WAKE_LIMIT, because, reason="wake_limit", at_wake_limit=True)
    elif agent.seat_id != card.board_id:
        where = f"is seated on another board, {agent.seat_id}" if agent.seat_id else "has no seat on any board"
        because = f"{agent.name} {where}, so it cannot be started here. Parked for the board's owner."
        park(uow, wake_limit.spend(card), ParkReason.NOT_SEATED, because, reason="not_seated")
    elif refusal := over_budget(uow, agent):
        # The mark makes the agent's other cards wait, so only this one is parked in this period.
        mark_out_of_budget(uow, card.board_id, agent)
        park_for_budget(uow, card, agent, f"It cannot start, as its assignee is over budget. {refusal.message}")
    else:
        return False
    return True
