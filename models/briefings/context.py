"""What every section of a briefing starts from."""

from dataclasses import dataclass

from wakeboard.models.records.agent import Agent
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import Session
from wakeboard.models.store import Store

# The weight of a section that should be cut only when nothing else is left to cut.
ESSENTIAL = 1_000


@dataclass(frozen=True, slots=True)
class OnCard:
    """A session that was started for a card: a wake, a review or a scheduled run."""

    store: Store
    session: Session
    agent: Agent
    board: Board
    card: Card
    # The run on this card before it. A reviewer is not told of one, since it judges the work for itself.
    last_run: Session | None
    # Its patch for a reviewer, or the output of the check that sent it back. Reading it has been accounted for.
    change_text: str | None = None


def read_call(card_id: str) -> str:
    return f'board_read({{card_id: "{card_id}"}})'
