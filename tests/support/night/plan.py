"""What a night holds. A seed fixes the cards, their blockers, and the card on which each trouble strikes."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from random import Random

from tests.support.coding_clis import KINDS


class Trouble(StrEnum):
    """Each strikes once, when its card's work is written and the card is not yet finished."""

    FORGETFUL = "a model forgets to finish"
    USAGE_LIMIT = "a usage limit"
    API_ERRORS = "API errors"
    STALL = "a stall"
    RESTART_SERVER = "a restart of the server"
    KILL_SERVER = "a kill of the server"
    RESTART_WORKER = "a restart of the worker"
    KILL_WORKER = "a kill of the worker"


@dataclass(frozen=True)
class PlannedCard:
    number: int
    agent: str
    blockers: tuple[int, ...]
    fails_check: bool
    trouble: Trouble | None

    @property
    def path(self):
        return f"features/{self.number}.txt"

    @property
    def line(self):
        """Its work: what it adds to its own file, and to another card's if it is to conflict."""
        return f"The work of card {self.number}"


@dataclass(frozen=True)
class Plan:
    agents: dict[str, str]  # Each coder's kind of runner, by its name.
    cards: list[PlannedCard]
    # Counting the cards in the order in which they are written, these are to edit another card's file as well.
    conflicts_at: frozenset[int]
    files: int
    # How long each of a provider's troubles lasts.
    seconds: dict[Trouble, float]
    # Departures from the defaults, for the server and for each agent. The full night has none.
    server_settings: dict = field(default_factory=dict)
    agent_settings: dict = field(default_factory=dict)

    def without_faults(self):
        """The same cards, conflicts, failed checks and forgetful models, on providers and processes that never fail."""
        cards = [card if card.trouble is Trouble.FORGETFUL else replace(card, trouble=None) for card in self.cards]
        return replace(self, cards=cards)


def full_night(seed=1):
    troubles = dict.fromkeys(Trouble, 2) | {Trouble.FORGETFUL: 8, Trouble.KILL_WORKER: 1}
    seconds = {Trouble.USAGE_LIMIT: 30, Trouble.API_ERRORS: 5, Trouble.STALL: 30}
    return _plan(Random(seed), cards=100, agents=8, troubles=troubles, files=10_000, seconds=seconds)


def short_night(seed=1):
    """Recovery is quicker than by default, so a busy machine interrupts runs by itself, and there are more retries."""
    return _plan(
        Random(seed),
        cards=12,
        agents=4,
        troubles=dict.fromkeys(Trouble, 1) | {Trouble.USAGE_LIMIT: 2},
        files=200,
        seconds={Trouble.USAGE_LIMIT: 4, Trouble.API_ERRORS: 1, Trouble.STALL: 3},
        server_settings={"lease_seconds": 10, "backoff_seconds": 1, "sweep_seconds": 1},
        agent_settings={"retries": 20},
    )


def _plan(luck, *, cards, agents, troubles, **rest):
    team = {f"{KINDS[n % len(KINDS)]}-{n // len(KINDS) + 1}": KINDS[n % len(KINDS)] for n in range(agents)}
    names, numbers, planned = list(team), range(cards), []
    failing = luck.sample(numbers, cards // 10)

    # The providers take turns, so that each meets a trouble that comes twice.
    spared = [luck.sample(numbers[first :: len(KINDS)], cards // len(KINDS)) for first in range(len(KINDS))]
    struck = [trouble for trouble, times in troubles.items() for _ in range(times)]
    trouble_of = {spared[turn % len(KINDS)].pop(): trouble for turn, trouble in enumerate(struck)}

    for number in numbers:
        earlier = numbers[max(0, number - 4 * agents) : max(0, number - agents + 1)]
        blockers = luck.sample(earlier, min(len(earlier), luck.choice([0, 1, 1, 2])))
        agent = names[number % agents]
        planned.append(PlannedCard(number, agent, tuple(blockers), number in failing, trouble_of.get(number)))

    # A conflict takes two cards that are open at once. The agents' first cards surely are, and the last may not be.
    first = numbers[: agents // 2]
    later = luck.sample(numbers[agents : cards * 3 // 4], cards // 5 - len(first))
    return Plan(team, planned, frozenset([*first, *later]), **rest)
