"""What the steps of an apply share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from wakeboard.client import Agent, AsyncClient, Card, Refusal
from wakeboard.team.apply.changes import Change
from wakeboard.team.apply.last_applied import LastApplied
from wakeboard.team.fields import fold
from wakeboard.team.mistakes import Mistake, Place
from wakeboard.team.spec import Team

T = TypeVar("T")


@dataclass
class Applying:
    client: AsyncClient
    team: Team
    last_applied: LastApplied
    # Both are keyed on folded names. An agent that is about to be renamed is already under its new one.
    agents: dict[str, Agent]
    cards: dict[str, Card] = field(default_factory=dict)
    changes: list[Change] = field(default_factory=list)
    take_over: bool = False

    def accepted(self, place: Place, result: T | Refusal) -> T:
        if isinstance(result, Refusal):
            raise self.team.source.error([Mistake(place, f"The server refused this: {result.message}")])
        return result

    def names(self, spelled: Iterable[str]) -> list[str]:
        """Agents' names as the server spells them, each once."""
        return list(dict.fromkeys(self.agents[fold(name)].name for name in spelled))

    def ids(self, spelled: Iterable[str]) -> list[str]:
        """What is remembered in place of names, so that renaming an agent changes no setting that mentions it."""
        return [self.agents[fold(name)].id for name in spelled]

    def board_ref(self, owner: str | None) -> str | None:
        """For an owner as `Team.board_owner` gives it."""
        return owner and self.agents[owner].id
