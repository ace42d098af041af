import asyncio
from typing import Annotated, Any

from wakeboard.mcp.declare import about, tool
from wakeboard.models.agents import queries
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.sessions import delegation
from wakeboard.models.store import Store

MOST_AGENTS = 100


async def _roster(store: Store, caller: Caller) -> tuple[str, ...]:
    agent = await queries.agent_by_id(store, caller, caller.agent_id) if caller.agent_id else None
    return agent.roster if agent else ()


async def _has_roster(store: Store, caller: Caller) -> bool:
    return bool(await _roster(store, caller))


@tool(scope=Scope.AGENTS_READ, read_only=True)
async def list_agents(store: Store, caller: Caller, *, after: str | None = None) -> object:
    """The team's agents, what each does and who is busy, and your roster."""
    page = await queries.list_agents(store, caller, first=MOST_AGENTS, after=after or None)
    lookups = (queries.is_busy(store, caller, agent) for agent in page.nodes)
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


@tool(offered=_has_roster, destructive=True, open_world=True, waits=True)
async def delegate(
    store: Store,
    caller: Caller,
    *,
    to: Annotated[str, about("An agent on your roster.")],
    task: Annotated[str, about("All that it needs to know: it sees nothing of your run.")],
) -> object:
    """Have another agent do a task, and wait for its result. Several can run at once; repeating a call that is still
    running waits for the same run. For work that may outlast your run, assign a card instead.
    """
    child = await delegation.delegate(store, caller, agent=to, task=task)
    return {
        "session_id": child.id,
        "agent": child.agent,
        "status": child.status.lower(),
        "stop_reason": child.stop_reason,
        "result": child.result,
    }
