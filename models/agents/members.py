"""Finding live agents by name, for rules."""

from collections.abc import Iterable

from wakeboard.models import text
from wakeboard.models.named_queries.agents import NAMED
from wakeboard.models.records.agent import Agent, fold
from wakeboard.models.refusals import UnknownMember
from wakeboard.models.storage.changes import Key
from wakeboard.models.storage.query import Query
from wakeboard.models.unit_of_work import UnitOfWork


def named(organization_id: str, name: str) -> Query[Agent]:
    return NAMED(organization_id, fold(name))


def find_member(uow: UnitOfWork, organization_id: str, name: str) -> Agent | None:
    found = uow.find_by(named(organization_id, name), _names)
    return found[0] if found else None


def _names(agent: Agent) -> list[Key]:
    return [(agent.organization_id, agent.folded_name)]


def member(uow: UnitOfWork, name: str) -> Agent:
    """The agent of that name in the caller's organization."""
    agent = find_member(uow, uow.caller.organization_id, name)
    if agent is None:
        raise UnknownMember(f"No agent is named {text.quoted(name)}. List the agents to see their names.")
    return agent


def members(uow: UnitOfWork, names: Iterable[str]) -> list[Agent]:
    uow.expect(named(uow.caller.organization_id, name) for name in names)
    return list({agent.id: agent for agent in (member(uow, name) for name in names)}.values())
