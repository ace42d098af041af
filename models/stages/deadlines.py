"""A gated card's deadline stands still while the card waits for something that none of its agents can hasten."""

from msgspec.structs import replace

from wakeboard.models.records.card import Card
from wakeboard.models.records.gate import Gate, Stage
from wakeboard.models.stages.clauses import is_late
from wakeboard.models.stages.independence import panel_of
from wakeboard.models.stages.state import gate_of, policy_of
from wakeboard.models.unit_of_work import UnitOfWork


def with_clock_set(uow: UnitOfWork, card: Card, gate: Gate) -> Gate:
    """`gate` is the card's, in its new stage. When the clock starts again, the deadline moves by the time it stood."""
    if gate.deadline is None:
        return gate
    should_stand = card.handed_in or _waits_out_a_cooldown(uow, replace(card, gate=gate))
    if gate.deadline_stopped_at is None:
        return replace(gate, deadline_stopped_at=uow.now) if should_stand and not is_late(gate, uow.now) else gate
    if should_stand:
        return gate
    return replace(gate, deadline=gate.deadline + (uow.now - gate.deadline_stopped_at), deadline_stopped_at=None)


def _waits_out_a_cooldown(uow: UnitOfWork, card: Card) -> bool:
    gate = gate_of(card)
    cooling = {name for name, cooldown in uow.board(card.board_id).cooldowns.items() if cooldown.is_active}
    if not cooling:
        return False
    if gate.stage is Stage.IN_REVIEW:
        if cooling.isdisjoint(policy_of(uow, card).reviewers):
            return False
        return any(name in cooling and gate.verdict_of(name) is None for name in panel_of(uow, card))
    return gate.stage is Stage.PLANNED and card.assignee in cooling
