from typing import Annotated

from msgspec.structs import asdict

from wakeboard.mcp.declare import Arguments, Declaration, about
from wakeboard.models.agents.queries import agent_by_id
from wakeboard.models.notes.commands import write_note
from wakeboard.models.notes.queries import read_notes
from wakeboard.models.notes.views import View
from wakeboard.models.questions.commands import ask_colleague
from wakeboard.models.records.caller import Caller, Tool
from wakeboard.models.records.note import NoteScope
from wakeboard.models.store import Store

DEFAULT_BUDGET = 8_000


class NotesWrite(Arguments):
    text: Annotated[str, about("At most 4,000 characters.")]
    kind: Annotated[str | None, about("One word, such as finding or decision.")] = None
    tags: list[str] | None = None
    supersedes: Annotated[int | None, about("The number of a note that this replaces.")] = None
    scope: Annotated[NoteScope | None, about("board: for later runs too.")] = None


class NotesRead(Arguments):
    scope: NoteScope | None = None
    kinds: list[str] | None = None
    tags: list[str] | None = None
    after: Annotated[int | None, about("A note's number.")] = None
    limit: int | None = None
    chain: Annotated[bool | None, about("Replaced notes too.")] = None
    view: View | None = None
    budget: Annotated[int | None, about("Tokens. Default 8000.")] = None


class AskColleague(Arguments):
    to: Annotated[str, about("An agent's name or a session's id.")]
    question: str


async def _write(store: Store, caller: Caller, asked: NotesWrite) -> object:
    # Models fill an unused number with 0, and no note has that one.
    asked.supersedes = asked.supersedes or None
    written = await write_note(store, caller, **asdict(asked))
    return {"number": written.note.number, "created": written.created}


async def _read(store: Store, caller: Caller, asked: NotesRead) -> object:
    asked.limit, asked.budget = asked.limit or None, asked.budget or DEFAULT_BUDGET
    # Bare text, since escaping it as JSON could take it past its budget.
    return (await read_notes(store, caller, **asdict(asked))).text


async def _ask(store: Store, caller: Caller, asked: AskColleague) -> object:
    question = await ask_colleague(store, caller, to=asked.to, question=asked.question)
    return {"agent": question.to_agent, "session_id": question.to_session_id, "answer": question.answer}


async def _can_have_colleagues(store: Store, caller: Caller) -> bool:
    agent = await agent_by_id(store, caller, caller.agent_id) if caller.agent_id else None
    return caller.root_id != caller.session_id or bool(agent and (agent.roster or agent.colleagues.crew))


NOTES_WRITE = Declaration(
    name=Tool.NOTES_WRITE,
    description="Share a finding with the agents of your delegation tree. The same note is kept once.",
    arguments=NotesWrite,
    run=_write,
    idempotent=True,
)
NOTES_READ = Declaration(
    name=Tool.NOTES_READ,
    description="Read your tree's shared notes, or the board's, in the fullest view that fits the budget.",
    arguments=NotesRead,
    run=_read,
    read_only=True,
)
ASK_COLLEAGUE = Declaration(
    name=Tool.ASK_COLLEAGUE,
    description="Ask a running parent, sibling, child or crew mate about its work, and wait. You pay for the answer.",
    arguments=AskColleague,
    run=_ask,
    offered=_can_have_colleagues,
    waits=True,
)
