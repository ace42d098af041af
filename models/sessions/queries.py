"""Reading sessions. A key with agents:read sees all, a gateway those that it may run, and a session its own tree."""

from collections.abc import Awaitable, Collection

from wakeboard.models.agents.members import named
from wakeboard.models.named_queries.sessions import SESSION, TREE
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import MOST_USAGE, Session, SessionStatus, Usage
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Count
from wakeboard.models.storage.where import Where
from wakeboard.models.store import Store

_ON_CARD = "FROM sessions WHERE card_id = wanted.card AND wanted.root IN ('', root_id)"
_CARD_SESSIONS = NamedQuery(
    Session,
    f"SELECT * {_ON_CARD} AND id > wanted.after ORDER BY id LIMIT wanted.size",
    card="text",
    root="text",
    after="text",
    size="int",
)
_CARD_SESSION_COUNT = NamedQuery(Count, f"SELECT count(*) {_ON_CARD}", card="text", root="text")
_LIVE_CHILDREN = NamedQuery(
    Count,
    "SELECT count(*) FROM sessions WHERE root_id = wanted.root AND parent_id = wanted.parent AND ended_at IS NULL",
    root="text",
    parent="text",
)
CARD_USAGE = NamedQuery(
    Usage,
    f"""SELECT least(coalesce(sum(tokens), 0), {MOST_USAGE}) AS tokens,
               least(coalesce(sum(micro_usd), 0), {MOST_USAGE}) AS micro_usd
        FROM sessions WHERE card_id = wanted.card""",
    card="text",
)


async def find_session(store: Store, caller: Caller, session_id: str) -> Session | None:
    agents = visible_agents(caller)
    session = await store.read.one(SESSION(session_id))
    return session if session and _sees(caller, agents, session) else None


async def tree_of(store: Store, caller: Caller, session: Session) -> list[Session]:
    agents = visible_agents(caller)
    return [other for other in await store.read.all(TREE(session.root_id)) if _sees(caller, agents, other)]


async def is_delegating(store: Store, session: Session) -> bool:
    return session.has_children and (await store.read.all(_LIVE_CHILDREN(session.root_id, session.id)))[0].count > 0


async def list_sessions(
    store: Store,
    caller: Caller,
    *,
    agent: str | None = None,
    status: Collection[SessionStatus] | None = None,
    newest_first: bool = False,
    first: int | None = None,
    after: str | None = None,
) -> Page[Session]:
    agents = visible_agents(caller)
    size = page_size(first)
    scope = "newest sessions" if newest_first else "sessions"
    live_agent = None if agent is None else await store.read.one(named(caller.organization_id, agent))

    def filters() -> Where:
        where = Where().add("organization_id = {0}", caller.organization_id).add("root_id = {0}", caller.root_id)
        if status is not None:
            # Spelled out, so that queued and running sessions are found by their own indexes, not among all the ended.
            either = " OR ".join(f"status = '{each}'" for each in SessionStatus if each in status)
            where.add(f"{{0}} AND ({either or 'false'})", True)
        where.add(
            "(SELECT folded_name FROM agents WHERE id = agent_id) = ANY({0})", None if agents is None else [*agents]
        )
        # A deleted agent's sessions can still be found under its name.
        return where.add("agent_id = {0}", live_agent.id) if live_agent else where.add("agent = {0}", agent)

    async def count() -> int:
        where = filters()
        return (await store.read.select(Count, f"SELECT count(*) FROM sessions WHERE {where}", *where.arguments))[
            0
        ].count

    where = filters().add("id < {0}" if newest_first else "id > {0}", read_position(after, scope, "") or None)
    sql = f"SELECT * FROM sessions WHERE {where} ORDER BY id {'DESC' * newest_first} LIMIT {where.bind(size + 1)}"
    sessions = await store.read.select(Session, sql, *where.arguments)
    return page_of(sessions, size, after, lambda session: make_cursor(scope, session.id), count)


async def card_sessions(
    store: Store, caller: Caller, card: Card, *, first: int | None = None, after: str | None = None
) -> Page[Session]:
    if caller.is_key:
        caller.require(Scope.AGENTS_READ)
    size = page_size(first)
    scope, root = f"{card.id}:sessions", caller.root_id or ""

    async def count() -> int:
        return (await store.read.all(_CARD_SESSION_COUNT(card.id, root)))[0].count

    sessions = await store.read.all(_CARD_SESSIONS(card.id, root, read_position(after, scope, ""), size + 1))
    return page_of(sessions, size, after, lambda session: make_cursor(scope, session.id), count)


def card_usage(store: Store, card: Card) -> Awaitable[Usage]:
    return store.read.then(CARD_USAGE(card.id), lambda totals: totals[0])


def visible_agents(caller: Caller) -> frozenset[str] | None:
    """Check that the caller may read sessions at all. Returns the only agents whose sessions it sees, if any."""
    if caller.session_id:
        caller.require_live()
    elif caller.has(Scope.SESSIONS_WRITE) and not caller.has(Scope.AGENTS_READ):
        return caller.agents
    else:
        caller.require(Scope.AGENTS_READ)
    return None


def _sees(caller: Caller, agents: frozenset[str] | None, session: Session) -> bool:
    in_reach = session.organization_id == caller.organization_id and caller.root_id in (None, session.root_id)
    return in_reach and (agents is None or fold(session.agent) in agents)
