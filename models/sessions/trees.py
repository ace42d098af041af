"""Sessions that someone asks for: by hand, or as the child of another."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.agents import cooldowns
from wakeboard.models.agents.budgets import over_budget, payers
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.sessions import SESSION, TREE, by_root
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.session import Session, SessionCause
from wakeboard.models.refusals import NotAllowed
from wakeboard.models.sessions.lifecycle import queue_session, tell_board
from wakeboard.models.sessions.running import session_ended
from wakeboard.models.unit_of_work import UnitOfWork

MOST_DEPTH = 8
MOST_SESSIONS = 200


def create_root(
    uow: UnitOfWork,
    agent: Agent,
    message: str,
    labels: Sequence[str],
    shadow: bool,
    subject: str | None,
    metadata: dict[str, Any],
) -> Session:
    if refusal := over_budget(uow, agent):
        raise refusal
    session = queue_session(
        uow, agent, SessionCause.MANUAL, message, labels=labels, shadow=shadow, subject=subject, metadata=metadata
    )
    tell_board(uow, session, "queued", None)
    return session


def live_child(uow: UnitOfWork, parent: Session, agent: Agent, message: str) -> Session | None:
    if not parent.has_children:
        return None
    tree = uow.find_by(TREE(parent.root_id), by_root)
    same = parent.id, agent.id, message
    return next((each for each in tree if each.live and (each.parent_id, each.agent_id, each.message) == same), None)


def create_child(
    uow: UnitOfWork,
    parent: Session,
    agent: Agent,
    message: str,
    labels: Sequence[str],
    shadow: bool,
    metadata: dict[str, Any],
) -> Session:
    if not parent.live:
        raise session_ended(parent)
    uow.expect([AGENT(parent.agent_id), AGENT(parent.root_agent_id), SESSION(parent.root_id)])
    roster = uow.require(AGENT(parent.agent_id)).roster
    if agent.name not in roster:
        raise NotAllowed(f"{parent.agent} may delegate only to its roster: {', '.join(roster) or 'nobody'}.")
    root = uow.require(SESSION(parent.root_id))
    if parent.depth >= MOST_DEPTH or root.tree_size >= MOST_SESSIONS:
        raise NotAllowed(
            f"A tree is at most {MOST_DEPTH} deep and has {MOST_SESSIONS} sessions. Do this task yourself."
        )
    if refusal := over_budget(uow, *payers(uow, agent.id, parent.root_agent_id)):
        raise refusal
    if cooling_down := cooldowns.refusal_for(uow, agent):  # The parent would be left waiting, perhaps for days.
        raise cooling_down

    uow.put(replace(root, tree_size=root.tree_size + 1))
    uow.put(replace(uow.require(SESSION(parent.id)), has_children=True))
    added = [label for label in labels if label not in parent.labels]
    if added:
        text.check_count("labels", [*parent.labels, *added], text.LABELS)
    child = queue_session(
        uow,
        agent,
        SessionCause.DELEGATION,
        message,
        parent_id=parent.id,
        root_id=parent.root_id,
        root_agent_id=parent.root_agent_id,
        depth=parent.depth + 1,
        card_id=parent.present_card_id,
        labels=(*parent.labels, *added),
        shadow=parent.shadow or shadow,
        subject=parent.subject,
        metadata=metadata,
    )
    tell_board(uow, child, "queued", None)
    return child
