from typing import Annotated

from wakeboard.mcp.declare import about, tool
from wakeboard.models.agents.queries import agent_by_id
from wakeboard.models.notes.commands import write_note
from wakeboard.models.notes.queries import read_notes
from wakeboard.models.notes.views import View
from wakeboard.models.questions import commands as questions
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.note import NoteScope
from wakeboard.models.store import Store

DEFAULT_BUDGET = 8_000


async def _can_have_colleagues(store: Store, caller: Caller) -> bool:
    agent = await agent_by_id(store, caller, caller.agent_id) if caller.agent_id else None
    return caller.root_id != caller.session_id or bool(agent and (agent.roster or agent.colleagues.crew))


@tool(idempotent=True)
async def notes_write(
    store: Store,
    caller: Caller,
    *,
    text: Annotated[str, about("At most 4,000 characters.")],
    kind: Annotated[str | None, about("One word, such as finding or decision.")] = None,
    tags: list[str] | None = None,
    supersedes: Annotated[int | None, about("The number of a note that this replaces.")] = None,
    scope: Annotated[NoteScope | None, about("board: for later runs too.")] = None,
) -> object:
    """Share a finding with the agents of your delegation tree. The same note is kept once."""
    # Models fill an unused number with 0, and no note has that one.
    written = await write_note(
        store, caller, text=text, kind=kind, tags=tags, supersedes=supersedes or None, scope=scope
    )
    return {"number": written.note.number, "created": written.created}


@tool(read_only=True)
async def notes_read(
    store: Store,
    caller: Caller,
    *,
    scope: NoteScope | None = None,
    kinds: list[str] | None = None,
    tags: list[str] | None = None,
    after: Annotated[int | None, about("A note's number.")] = None,
    limit: int | None = None,
    chain: Annotated[bool | None, about("Replaced notes too.")] = None,
    view: View | None = None,
    budget: Annotated[int | None, about("Tokens. Default 8000.")] = None,
) -> object:
    """Read your tree's shared notes, or the board's, in the fullest view that fits the budget."""
    reading = await read_notes(
        store,
        caller,
        scope=scope,
        kinds=kinds,
        tags=tags,
        after=after,
        limit=limit or None,
        chain=chain,
        view=view,
        budget=budget or DEFAULT_BUDGET,
    )
    return reading.text  # Not as JSON, whose escapes could take it past its budget.


@tool(offered=_can_have_colleagues, waits=True)
async def ask_colleague(
    store: Store, caller: Caller, *, to: Annotated[str, about("An agent's name or a session's id.")], question: str
) -> object:
    """Ask a running parent, sibling, child or crew mate about its work, and wait. You pay for the answer."""
    closed = await questions.ask_colleague(store, caller, to=to, question=question)
    return {"agent": closed.to_agent, "session_id": closed.to_session_id, "answer": closed.answer}
