"""Reading sessions. A key with agents:read sees all, a gateway those that it may run, and a session its own tree."""

from collections.abc import Awaitable, Collection, Sequence
from functools import partial
from typing import Any

from tortoise.queryset import QuerySet

from wakeboard.models.agents.members import named
from wakeboard.models.named_queries.sessions import SESSION, TREE
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import MOST_USAGE, Session, SessionStatus, Usage
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.querysets import after_cursor, count, fetch, given
from wakeboard.models.storage.reader import Select
from wakeboard.models.storage.rows import Count, Row
from wakeboard.models.store import Store

_LIVE = {SessionStatus.QUEUED, SessionStatus.RUNNING}
# A page of cards asks for these once a card. As named queries, they all share one statement.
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


class _CardsUsage(Row, frozen=True):
    # Without the cards that have had no session.
    by_card: dict[str, Usage] | None


_CARDS_USAGE = NamedQuery(
    _CardsUsage,
    f"""SELECT json_object_agg(card_id, used) AS by_card FROM (
            SELECT card_id, least(sum(tokens), {MOST_USAGE}) AS tokens, least(sum(micro_usd), {MOST_USAGE}) AS micro_usd
            FROM sessions WHERE card_id = ANY(string_to_array(wanted.cards, ' ')) GROUP BY card_id) used""",
    cards="text",
)
_NO_USAGE = Usage()


async def find_session(store: Store, caller: Caller, session_id: str) -> Session | None:
    agents = visible_agents(caller)
    session = await store.read.one(SESSION(session_id))
    return session if session and _sees(caller, agents, session) else None


async def tree_of(store: Store, caller: Caller, session: Session) -> list[Session]:
    agents = visible_agents(caller)
    return [other for other in await store.read.all(TREE(session.root_id)) if _sees(caller, agents, other)]


async def is_delegating(store: Store, session: Session) -> bool:
    return session.has_children and await store.read.count(_LIVE_CHILDREN(session.root_id, session.id)) > 0


async def list_sessions(
    store: Store,
    caller: Caller,
    *,
    agent: str | None = None,
    agent_id: str | None = None,
    status: Collection[SessionStatus] | None = None,
    newest_first: bool = False,
    first: int | None = None,
    after: str | None = None,
) -> Page[Session]:
    agents = visible_agents(caller)
    size = page_size(first)
    scope = "newest sessions" if newest_first else "sessions"
    live_agent = None if agent is None else await store.read.one(named(caller.organization_id, agent))

    sessions = Session.model.filter(
        **given(organization_id=caller.organization_id, root_id=caller.root_id, agent_id=agent_id)
    )
    sessions = sessions.filter(**given(agent__folded_name__in=None if agents is None else sorted(agents)))
    # A deleted agent's sessions can still be found under its name.
    sessions = sessions.filter(agent_id=live_agent.id) if live_agent else sessions.filter(**given(agent_name=agent))
    matching = sessions.filter(**given(status__in=None if status is None else sorted(set(status))))

    # The index by tree or by agent is the narrower one, except when only live sessions are wanted.
    if status is None or caller.root_id or ((live_agent or agent_id) and not _LIVE.issuperset(status)):
        found = await fetch(
            store.read.select, Session, after_cursor(matching, scope, after, newest_first).limit(size + 1)
        )
    else:
        page = after_cursor(sessions, scope, after, newest_first).limit(size + 1)
        found = await store.read.on_indexes(partial(_with_statuses, page, set(status), newest_first))
    return page_of(
        found, size, after, lambda session: make_cursor(scope, session.id), partial(count, store.read.select, matching)
    )


async def _with_statuses(
    sessions: QuerySet[Any], statuses: set[SessionStatus], newest_first: bool, select: Select
) -> list[Session]:
    """Reads a page of each status from the index on status, so that a rare one is not sought among all sessions."""
    order = ("-status", "-id") if newest_first else ("status", "id")
    found: list[Session] = []
    for status in statuses:
        # Given `status = x`, PostgreSQL may walk all sessions by id. Only the right index has the order of a range.
        found += await fetch(select, Session, sessions.filter(status__range=(status, status)).order_by(*order))
    return sorted(found, key=lambda session: session.id, reverse=newest_first)


async def card_sessions(
    store: Store, caller: Caller, card: Card, *, first: int | None = None, after: str | None = None
) -> Page[Session]:
    if caller.is_key:
        caller.require(Scope.AGENTS_READ)
    size = page_size(first)
    scope, root = f"{card.id}:sessions", caller.root_id or ""
    total = partial(store.read.count, _CARD_SESSION_COUNT(card.id, root))
    sessions = await store.read.all(_CARD_SESSIONS(card.id, root, read_position(after, scope, ""), size + 1))
    return page_of(sessions, size, after, lambda session: make_cursor(scope, session.id), total)


def usage_of_cards(store: Store, cards: Sequence[Card]) -> Awaitable[list[Usage]]:
    """It changes only together with an event on the card's board: see `report_usage`."""
    card_ids = [card.id for card in cards]

    def in_order(found: list[_CardsUsage]) -> list[Usage]:
        by_card = found[0].by_card or {}
        return [by_card.get(card_id, _NO_USAGE) for card_id in card_ids]

    return store.read.then(_CARDS_USAGE(" ".join(card_ids)), in_order)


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
