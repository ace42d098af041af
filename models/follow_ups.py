"""Changes that concern a higher concept than the one that made them, which may not import it.

The rule hands one of these to `uow.follow_up`, and `wiring.py` says who handles it. The handlers run there and then, in
the same unit of work, so the rule goes on with their changes in view and they are undone with it.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from wakeboard.models.records.agent import Agent
from wakeboard.models.records.card import Card
from wakeboard.models.records.recovery import Cooldown
from wakeboard.models.records.session import Session

T = TypeVar("T")


class AgentDeleted(NamedTuple):
    agent: Agent  # As it was before.
    board_ids: list[str]  # All of its organization's boards, which are locked.


class AgentRenamed(NamedTuple):
    agent: Agent  # As it was before.
    new_name: str
    board_ids: list[str]  # All of its organization's boards, which are locked.

    def name(self, stored: str) -> str:
        """What a stored name, of this agent or another, is from now on."""
        return self.new_name if stored == self.agent.name else stored

    def names(self, stored: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.name, stored)))

    def keys(self, by_name: Mapping[str, T]) -> dict[str, T]:
        return {self.name(name): value for name, value in by_name.items()}


class SessionStarted(NamedTuple):
    session: Session


class TokensSpent(NamedTuple):
    session: Session
    tokens: int


class SessionEnded(NamedTuple):
    session: Session
    # Its agent's, if the run failed for a reason that its work should wait out.
    cooldown: Cooldown | None


class CooldownChanged(NamedTuple):
    """An agent's cooldown has begun or is over."""

    board_id: str
    agent: str


class BudgetChanged(NamedTuple):
    agent: Agent


class RunStopped(NamedTuple):
    """The run of a session that had already ended is now known to be over too."""

    session: Session


class CardLeftReview(NamedTuple):
    card: Card


class CardLanded(NamedTuple):
    card: Card  # Done, and saved.
