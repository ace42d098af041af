"""Who may judge a card."""

from collections.abc import Iterable
from typing import Any

from wakeboard.models.agents.members import find_member, named
from wakeboard.models.named_queries.sessions import SESSION, TREE, by_root
from wakeboard.models.records.agent import Agent, fold
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import SessionCause
from wakeboard.models.refusals import NotAllowed
from wakeboard.models.stages.refusals import NotIndependent
from wakeboard.models.stages.state import gate_of, policy_of
from wakeboard.models.storage.query import Query
from wakeboard.models.unit_of_work import UnitOfWork


def queries_for(uow: UnitOfWork, card: Card) -> Iterable[Query[Any]]:
    yield from map(TREE, gate_of(card).trees)
    yield from (named(card.organization_id, name) for name in policy_of(uow, card).reviewers)


def involved(uow: UnitOfWork, card: Card) -> set[str]:
    """The folded names of its assignees, past and present, and of every agent in a tree that worked on it.

    A tree can grow after the work is submitted, so this is worked out afresh each time.
    """
    gate = gate_of(card)
    uow.expect(queries_for(uow, card))
    sessions = [session for root_id in gate.trees for session in uow.find_by(TREE(root_id), by_root)]
    return {fold(name) for name in (*gate.workers, *(session.agent for session in sessions))}


def independent_reviewers(uow: UnitOfWork, card: Card) -> list[Agent]:
    """In the policy's order."""
    excluded = involved(uow, card)
    listed = (find_member(uow, card.organization_id, name) for name in policy_of(uow, card).reviewers)
    return [agent for agent in listed if agent and agent.folded_name not in excluded]


def panel_of(uow: UnitOfWork, card: Card) -> dict[str, Agent]:
    """The reviewers whose verdicts count, by name. There may be fewer than the policy needs."""
    return {agent.name: agent for agent in independent_reviewers(uow, card)[: policy_of(uow, card).reviews]}


def require_unbriefed(uow: UnitOfWork) -> None:
    """Refuse a verdict from a session that was delegated to or woken on a card.

    Another agent wrote its instructions, and so could dictate the verdict.
    """
    session = uow.require(SESSION(uow.caller.session_id))
    if session.cause in (SessionCause.DELEGATION, SessionCause.WAKE):
        raise NotIndependent(
            "This session was started for a task, which an agent can have written, so it cannot judge a card."
            " The board wakes each reviewer for that."
        )


def require_no_reviewer_works(uow: UnitOfWork, card: Card) -> None:
    """Refuse to assign the card to a reviewer, unless a key does it and two others are left to review it.

    Otherwise an agent could pick its own reviewers by disqualifying the others.
    """
    reviewers = set(map(fold, policy_of(uow, card).reviewers))
    if card.assignee is None or fold(card.assignee) not in reviewers:
        return
    if uow.caller.agent:
        raise NotAllowed(f"{card.assignee} reviews this board's cards, so it cannot work on one. Choose another agent.")
    workers = {card.assignee, *(card.gate.workers if card.gate else ())}
    if len(reviewers - set(map(fold, workers))) < 2:
        raise NotAllowed(
            f"{card.assignee} is needed as a reviewer: with it as the worker, fewer than two would be left to review"
            " this card. Choose another agent, or list another reviewer."
        )
