"""Running a child session and waiting for its end."""

import asyncio
from contextlib import aclosing, suppress

from wakeboard.models import text
from wakeboard.models.errors import Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import Caller, Scope, Tool, session_over
from wakeboard.models.records.session import Session
from wakeboard.models.refusals import NotAllowed
from wakeboard.models.sessions.commands import create_session
from wakeboard.models.store import Store


async def delegate(store: Store, caller: Caller, *, agent: str, task: str) -> Session:
    """Returns the child once it has ended. No database connection is held meanwhile."""
    caller.require(Scope.AGENTS_WRITE, Tool.DELEGATE)
    if caller.session_id is None:
        raise NotAllowed("Only a session can delegate. Create a card or a session instead.")
    text.check_filled("task", task, text.PROSE)
    child = await create_session(store, caller, agent=agent, message=task, rejoin=True)
    async with aclosing(store.bus.watch(topics.end_of(child.id))) as moments:
        async for _ in moments:
            with suppress(Unavailable):
                lookups = store.read.all(SESSION(child.id)), store.read.all(SESSION(caller.session_id))
                (child,), (parent,) = await asyncio.gather(*lookups)
                if not parent.live:
                    raise session_over()
                if not child.live:
                    break
    return child
