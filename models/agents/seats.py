"""Which board an agent's sessions work on."""

from collections.abc import Iterable

from msgspec.structs import replace

from wakeboard.models.agents.budget_marks import review_marks
from wakeboard.models.agents.cooldowns import follow_agents
from wakeboard.models.agents.members import members
from wakeboard.models.named_queries.agents import AGENT, CEO, EVERY_AGENT, ROSTERS_NAMING
from wakeboard.models.records.agent import Agent
from wakeboard.models.storage.changes import Key
from wakeboard.models.unit_of_work import UnitOfWork


def seat_owner(agent: Agent, leads: Iterable[Agent], ceo: Agent | None) -> Agent | None:
    """`leads` are the agents whose rosters name this one."""
    if agent.board or agent.ceo:
        return agent
    return min((lead for lead in leads if lead.board), key=lambda lead: (lead.created_at, lead.id), default=ceo)


def find_ceo(uow: UnitOfWork, organization_id: str) -> Agent | None:
    found = uow.find(CEO(organization_id), lambda agent: agent.ceo and agent.organization_id == organization_id)
    return found[0] if found else None


def leads_of(uow: UnitOfWork, agent: Agent) -> list[Agent]:
    return uow.find_by(ROSTERS_NAMING(agent.organization_id, agent.name), _roster_entries)


def _roster_entries(lead: Agent) -> Iterable[Key]:
    return ((lead.organization_id, name) for name in lead.roster)


def reseat(uow: UnitOfWork, before: Agent, after: Agent) -> None:
    """Work out again every seat that this change to an agent can have moved."""
    organization_id = after.organization_id
    if before.ceo != after.ceo:
        team = uow.find(EVERY_AGENT(organization_id), lambda a: a.live and a.organization_id == organization_id)
        moved, leads = team, [agent for agent in team if agent.roster]
    else:
        moved = members(uow, {*before.roster, *after.roster, after.name} - (set() if after.live else {after.name}))
        uow.expect(ROSTERS_NAMING(organization_id, agent.name) for agent in moved)
        leads = list({lead.id: lead for agent in moved for lead in leads_of(uow, agent)}.values())
    leads_by_name: dict[str, list[Agent]] = {}
    for lead in leads:
        for name in lead.roster:
            leads_by_name.setdefault(name, []).append(lead)
    ceo = find_ceo(uow, organization_id)
    reseated = []
    for agent in moved:
        owner = seat_owner(agent, leads_by_name.get(agent.name, ()), ceo)
        owner_id = owner.id if owner else None
        if owner_id != agent.seat_owner_id:
            uow.put(replace(agent, seat_owner_id=owner_id))
            reseated.append(agent)
    follow_agents(uow, [(agent, uow.require(AGENT(agent.id))) for agent in reseated])
    others = [agent for agent in reseated if agent.id != after.id]
    changed = (before.budget, before.seat_id) != (after.budget, uow.require(AGENT(after.id)).seat_id)
    review_marks(uow, [*others, before] if changed or not after.live else others)
