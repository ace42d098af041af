"""The routes of the caller, agents and sessions."""

from msgspec import UNSET

from wakeboard.models.agents import queries as agents
from wakeboard.models.privacy import content
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.refusals import InvalidInput, UnknownMember
from wakeboard.models.sessions import commands, queries
from wakeboard.models.store import Store
from wakeboard.rest import views, wire
from wakeboard.rest.declare import Created, route
from wakeboard.rest.errors import not_found, refused


async def get_me(store: Store, caller: Caller) -> wire.Me:
    """Say whose token this is."""
    caller.require_live()
    return wire.Me(
        caller.id, caller.name, caller.organization_id, sorted(caller.scopes), caller.agent_id, caller.home_board
    )


async def list_agents(store: Store, caller: Caller, query: wire.Paging) -> wire.Page[wire.Agent]:
    """List the live agents, oldest first."""
    return views.page(await agents.list_agents(store, caller, **query.page), views.agent)


async def get_agent(store: Store, caller: Caller, id: str) -> wire.Agent:
    """Get a live agent."""
    agent = await agents.agent_by_id(store, caller, id)
    if agent is None or not agent.live:
        raise not_found("agent")
    return views.agent(agent)


async def create_session(store: Store, caller: Caller, body: wire.NewSession) -> Created[wire.Session]:
    """Queue a run of an agent."""
    if (body.agent is None) == (body.agent_id is None):
        raise InvalidInput("Give either agent_id or agent.", "agent_id")
    name = body.agent if body.agent_id is None else await agents.name_of(store, caller, body.agent_id)
    try:
        session = await commands.create_session(
            store, caller, agent=name or "", message=body.message, parent_id=body.parent_id, **body.given("metadata")
        )
    except UnknownMember as refusal:
        if body.agent_id is not None:
            raise refused(404, agents.unknown_id(body.agent_id), "agent_id") from None
        raise refused(400, refusal, "agent") from None
    return Created(await _shown(store, caller, session))


async def list_sessions(store: Store, caller: Caller, query: wire.SessionFilter) -> wire.Page[wire.ListedSession]:
    """List sessions, newest first."""
    status = None if query.status is UNSET else [SessionStatus(query.status.upper())]
    found = await queries.list_sessions(
        store, caller, status=status, newest_first=True, **query.given("agent_id"), **query.page
    )
    return views.page(found, views.listed_session)


async def get_session(store: Store, caller: Caller, id: str) -> wire.Session:
    """Get a session."""
    session = await queries.find_session(store, caller, id)
    if session is None:
        raise not_found("session")
    return await _shown(store, caller, session)


async def cancel_session(store: Store, caller: Caller, id: str) -> wire.Session:
    """Cancel a session and its descendants. One that has ended is returned as it is, so this can be repeated."""
    return await _shown(store, caller, await commands.cancel_session(store, caller, session_id=id, ended_ok=True))


async def _shown(store: Store, caller: Caller, session: Session) -> wire.Session:
    message = await content.message_of(store, caller, session)
    return views.session(session, message, await content.result_of(store, caller, session))


ROUTES = [
    route("GET", "/v1/me", get_me),
    route("GET", "/v1/agents", list_agents),
    route("GET", "/v1/agents/{id}", get_agent),
    route("POST", "/v1/sessions", create_session),
    route("GET", "/v1/sessions", list_sessions),
    route("GET", "/v1/sessions/{id}", get_session),
    route("POST", "/v1/sessions/{id}/cancel", cancel_session),
]
