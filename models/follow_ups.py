"""Changes that concern a higher concept than the one that made them, which may not import it.

The rule hands one of these to `uow.follow_up`, and `wiring.py` says who handles it. The handlers run there and then, in
the same unit of work, so the rule goes on with their changes in view and they are undone with it.
"""

from typing import NamedTuple

from wakeboard.models.records.agent import Agent
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import Session


class AgentDeleted(NamedTuple):
    agent: Agent  # As it was before.
    board_ids: list[str]  # All of its organization's boards, which are locked.


class SessionStarted(NamedTuple):
    session: Session


class TokensSpent(NamedTuple):
    session: Session
    tokens: int


class SessionEnded(NamedTuple):
    session: Session


class RunStopped(NamedTuple):
    """The run of a session that had already ended is now known to be over too."""

    session: Session


class CardLeftReview(NamedTuple):
    card: Card
