"""Following a run for a person who watches it: its tree, its questions, and the notes that it can write."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from wakeboard.models.errors import BadInput
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.notes import NOTEBOOK
from wakeboard.models.questions.queries import questions_of
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.session import Session
from wakeboard.models.sessions.queries import find_session, tree_of
from wakeboard.models.storage.paging import MAX_SIZE
from wakeboard.models.store import Store


@dataclass(frozen=True)
class _RunState:
    shown: object
    session: Session = field(compare=False)


async def follow_run(store: Store, caller: Caller, session_id: str) -> AsyncGenerator[Session, None]:
    """The session now, and after each change. Close it with `aclosing`."""
    caller.require(Scope.AGENTS_READ)
    session = await find_session(store, caller, session_id)
    if session is None:
        raise BadInput("There is no such session.")
    notebooks = [each for each in (session.root_id, session.board_id) if each]

    async def read() -> _RunState:
        """It gives the same for every key of the organization that has agents:read."""
        tree, questions, notes = await asyncio.gather(
            tree_of(store, caller, session),
            questions_of(store, session, first=MAX_SIZE),
            asyncio.gather(*(store.read.one(NOTEBOOK(each)) for each in notebooks)),
        )
        shown = [_shown(each) for each in tree], [each.status for each in questions.nodes], notes
        return _RunState(shown, next((each for each in tree if each.id == session.id), session))

    # Starts, usage and reads of notes send no signal, which would cost every run. A regular look finds them.
    signals = [topics.end_of(session.id), topics.questions_of(caller.organization_id), *map(topics.notes_in, notebooks)]
    async with aclosing(store.watches.follow(("run", session.id), signals, read)) as states:
        async for state in states:
            yield state.session


def _shown(session: Session) -> object:
    """A renewed lease is no news."""
    return session.id, session.agent, session.status, session.card_id, session.usage, session.labels, session.note_reads
