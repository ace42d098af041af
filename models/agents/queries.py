from wakeboard.models import text
from wakeboard.models.agents.budgets import spent_by
from wakeboard.models.agents.members import named
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.records.recovery import Cooldown
from wakeboard.models.records.session import Usage
from wakeboard.models.refusals import UnknownMember
from wakeboard.models.storage.paging import Page
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.querysets import fetch_page
from wakeboard.models.storage.rows import Count
from wakeboard.models.store import Store

_RUNNING = NamedQuery(
    Count, "SELECT count(*) FROM sessions WHERE agent_id = wanted.agent AND status = 'RUNNING'", agent="text"
)


async def find_agent(store: Store, caller: Caller, name: str) -> Agent | None:
    caller.require(Scope.AGENTS_READ, Tool.LIST_AGENTS)
    return await store.read.one(named(caller.organization_id, name))


async def agent_by_id(store: Store, caller: Caller, agent_id: str) -> Agent | None:
    """Deleted agents too. A session can always see its own agent, and the owner of its board."""
    if caller.session_id and agent_id in (caller.agent_id, caller.home):
        caller.require_live()
    else:
        caller.require(Scope.AGENTS_READ, Tool.LIST_AGENTS)
    agent = await store.read.one(AGENT(agent_id))
    return agent if agent and agent.organization_id == caller.organization_id else None


async def name_of(store: Store, caller: Caller, agent_id: str) -> str | None:
    """For a caller that names a live agent by id to a command, which checks its rights."""
    agent = await store.read.one(AGENT(agent_id))
    return agent.name if agent and agent.live and agent.organization_id == caller.organization_id else None


def unknown_id(agent_id: str) -> UnknownMember:
    return UnknownMember(f"No agent has the id {text.quoted(agent_id)}.")


async def list_agents(
    store: Store, caller: Caller, *, first: int | None = None, after: str | None = None
) -> Page[Agent]:
    caller.require(Scope.AGENTS_READ, Tool.LIST_AGENTS)
    agents = Agent.model.filter(organization_id=caller.organization_id, deleted_at=None)
    return await fetch_page(store.read.select, Agent, agents, "agents", first, after)


async def spending(store: Store, caller: Caller, agent: Agent) -> Usage:
    """In the present budget period, or today without a budget. A session sees only its own agent's."""
    if caller.agent_id != agent.id:
        caller.require(Scope.AGENTS_READ)
    (spent,) = await store.read.all(spent_by(agent, store.now()))
    return Usage(spent.tokens, spent.micro_usd)


async def is_busy(store: Store, caller: Caller, agent: Agent) -> bool:
    if caller.is_key:
        caller.require(Scope.AGENTS_READ)
    return await store.read.count(_RUNNING(agent.id)) > 0


async def cooldown_of(store: Store, caller: Caller, agent: Agent) -> Cooldown | None:
    """None unless it keeps the agent from starting."""
    if caller.is_key:
        caller.require(Scope.AGENTS_READ)
    board = await store.read.one(BOARD(agent.budget_board_id))
    return board.cooldowns[agent.name] if board and agent.live and board.holds_back(agent.name) else None
