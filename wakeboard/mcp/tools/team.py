import asyncio
from typing import Annotated, Any

from wakeboard.mcp.declare import Arguments, Declaration, about
from wakeboard.models.agents.queries import agent_by_id, is_busy, list_agents
from wakeboard.models.records.caller import Caller, Scope, Tool
from wakeboard.models.sessions.delegation import delegate
from wakeboard.models.store import Store

MOST_AGENTS = 100


class ListAgents(Arguments):
    after: str | None = None


class Delegate(Arguments):
    to: Annotated[str, about("An agent on your roster.")]
    task: Annotated[str, about("All that it needs to know: it sees nothing of your run.")]


async def _list_agents(store: Store, caller: Caller, asked: ListAgents) -> object:
    page = await list_agents(store, caller, first=MOST_AGENTS, after=asked.after or None)
    lookups = (is_busy(store, caller, agent) for agent in page.nodes)
    roster, *busy = await asyncio.gather(_roster(store, caller), *lookups)
    answer: dict[str, Any] = {
        "you": caller.name,
        "roster": roster,
        "agents": [
            {"name": agent.name, "description": agent.description, "busy": running}
            for agent, running in zip(page.nodes, busy, strict=True)
        ],
    }
    if page.has_next_page:
        answer |= {"after": page.end_cursor, "more": "There are more agents. Repeat this call with this `after`."}
    return answer


async def _delegate(store: Store, caller: Caller, asked: Delegate) -> object:
    child = await delegate(store, caller, agent=asked.to, task=asked.task)
    return {
        "session_id": child.id,
        "agent": child.agent,
        "status": child.status.lower(),
        "stop_reason": child.stop_reason,
        "result": child.result,
    }


async def _roster(store: Store, caller: Caller) -> tuple[str, ...]:
    agent = await agent_by_id(store, caller, caller.agent_id) if caller.agent_id else None
    return agent.roster if agent else ()


async def _has_roster(store: Store, caller: Caller) -> bool:
    return bool(await _roster(store, caller))


LIST_AGENTS = Declaration(
    name=Tool.LIST_AGENTS,
    description="The team's agents, what each does and who is busy, and your roster.",
    arguments=ListAgents,
    run=_list_agents,
    scope=Scope.AGENTS_READ,
    read_only=True,
)
DELEGATE = Declaration(
    name=Tool.DELEGATE,
    description=(
        "Have another agent do a task, and wait for its result. Several can run at once; repeating a call that is"
        " still running waits for the same run. For work that may outlast your run, assign a card instead."
    ),
    arguments=Delegate,
    run=_delegate,
    offered=_has_roster,
    destructive=True,
    open_world=True,
    waits=True,
)
