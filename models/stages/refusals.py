"""The ways a gate says no. Each docstring and field note is published in the GraphQL schema."""

from dataclasses import dataclass
from typing import Annotated

from wakeboard.models.records.gate import Stage
from wakeboard.models.refusals import Refusal


@dataclass(eq=False)
class WipLimit(Refusal):
    """The stage is full."""

    stage: Annotated[Stage, "The stage that has no room."]
    cap: Annotated[int, "How many cards it may hold."]


@dataclass(eq=False)
class GateFailed(Refusal):
    """The move's gate was not met."""

    clauses: Annotated[list[str], "Every clause that failed, in the gate's order."]


class IllegalMove(Refusal):
    """A gated card has no such move, or not for this caller."""


class NotIndependent(Refusal):
    """The agent worked on the card, or this session of it was started for a task, so it cannot judge the card."""


class StaleRevision(Refusal):
    """That revision is not the one in review."""
