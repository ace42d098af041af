"""Notes that sessions share."""

from collections.abc import AsyncGenerator
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.notes import commands, queries
from wakeboard.models.notes.queries import Reading
from wakeboard.models.notes.views import LEAST_TOKENS_A_NOTE, MOST_TOKENS, View
from wakeboard.models.records.note import Entry, Notebook, NoteScope
from wakeboard.models.records.session import NoteRead
from wakeboard.models.storage.paging import Page
from wakeboard.schema.connections import connection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import (
    After,
    First,
    about,
    field,
    given,
    holding,
    input_type,
    optional,
    payload,
    plain,
    shows,
    subscription,
)
from wakeboard.schema.results import mutation

strawberry.enum(NoteScope, description="Who shares a note: the sessions of one tree, or all those on a board.")
strawberry.enum(
    View,
    description="Biggest first: every match whole, the newest matches whole, each one's first sentence, counts only.",
)

_SESSION = "For a key: any session of the tree, or one on the board. A session leaves it out."
_BOARD = "For a key, instead of a session: the board whose notes to read."
_SCOPE = "TREE by default, or BOARD if a board is named."
SessionId = Annotated[ID | None, about(_SESSION)]
BoardRef = Annotated[ID | None, about(_BOARD)]
Scope = Annotated[NoteScope | None, about(_SCOPE)]


@shows(Entry)
class NoteType:
    """Something that a session wrote down. `text` and `tags` are null for a key without content:read."""

    number: int = plain("1, 2, 3 … in its tree or on its board.")
    agent: str = plain("The name of its writer's agent.")
    session_id: ID = plain("Its writer.")
    kind: str = plain("A word such as note, finding, question, decision or verdict.")
    text: str | None = plain("What it says. In a SUMMARY, only its first sentence.")
    tags: list[str] | None = plain("Its tags, in lower case.")
    labels: list[str] = plain("Its writer's labels, which a session gains by reading it.")
    supersedes: int | None = plain("The note that it replaces.")
    superseded_by: int | None = plain("The note that replaces it.")
    created_at: datetime = plain("When it was written.")


NoteConnection = connection("Note", NoteType, counted=True)


@shows(Reading)
class NotesViewType:
    """Notes, fitted to a budget."""

    view: View = plain("The view that fitted.")
    text: str | None = plain("What a model reads. Null for a key without content:read.")
    notes: list[NoteType] = plain(
        "The notes that the view shows, oldest first. A STUB shows none.", most=MOST_TOKENS // LEAST_TOKENS_A_NOTE
    )
    total: int = plain("How many notes are held, replaced ones included.")


@shows(Notebook)
class NotebookType:
    """How full the notes of one tree or one board are."""

    held: int = plain("How many notes it holds, replaced ones included.")
    room: int = plain("The most that it can hold.")


@shows(NoteRead)
class NoteReadType:
    """One time that a session read notes."""

    at: datetime = plain("When it did.")
    scope: NoteScope = plain("Whose notes they were.")
    count: int = plain("How many it was shown, whole or in summary.")
    newest: int | None = plain("The number of the newest of them. Null if it was shown none.")


@input_type
class NotesInput:
    """Which notes to read. Without `view`, `budget` or `limit`: the newest 50."""

    session_id: ID | None = optional(_SESSION)
    board: ID | None = optional(_BOARD)
    scope: NoteScope | None = optional(_SCOPE)
    kinds: list[str] | None = optional("Only notes of one of these kinds.")
    tags: list[str] | None = optional("Only notes with one of these tags. A key needs content:read for this.")
    after: int | None = optional("Only notes with a higher number.")
    limit: int | None = optional("Only the newest this many, at most 500.")
    chain: bool | None = optional("Replaced notes too.")
    view: View | None = optional("The biggest view wanted. SECTION needs `kinds` or `tags`.")
    budget: int | None = optional("The most tokens that `text` may take. It never takes over 50,000.")


@input_type
class WriteNoteInput:
    """A note to share."""

    text: str = plain("At most 4,000 characters.")
    kind: str | None = optional("One word. `note` by default.")
    tags: list[str] | None = optional("At most 8.")
    supersedes: int | None = optional("The number of a note that this one replaces.")
    scope: NoteScope | None = optional("TREE by default. A BOARD note outlives the run.")


@payload
class NoteWritten:
    """The note is there."""

    note: Entry = holding(NoteType, "The new note, or the current one that says the same.")
    created: bool = plain("False if a current note said the same already.")


@field(NotesViewType)
async def notes(info: Info, input: Annotated[NotesInput, about("What to read.")]) -> Reading:
    """Notes as a model reads them: the biggest view that fits."""
    return await queries.read_notes(info.context.store, info.context.caller, **given(input))


@field(NotebookType)
async def notebook(info: Info, session_id: SessionId = None, board: BoardRef = None, scope: Scope = None) -> Notebook:
    """How many notes a tree or a board holds, and has room for."""
    store, caller = info.context.store, info.context.caller
    return await queries.find_notebook(store, caller, session_id=session_id, board=board, scope=scope)


@field(NoteConnection)
async def all_notes(
    info: Info,
    session_id: SessionId = None,
    board: BoardRef = None,
    scope: Scope = None,
    chain: Annotated[bool, about("False leaves out replaced notes.")] = True,
    first: First = None,
    after: After = None,
) -> Page[Entry]:
    """Whole notes a page at a time, oldest first, with no budget."""
    store, caller = info.context.store, info.context.caller
    return await queries.list_notes(
        store, caller, session_id=session_id, board=board, scope=scope, chain=chain, first=first, after=after
    )


@mutation(no.InvalidInput, no.NotAllowed, no.NoBoard, no.UnknownNote, no.AlreadySuperseded, no.NotesFull)
async def write_note(info: Info, input: WriteNoteInput) -> NoteWritten:
    """Share a note. For a session."""
    written = await commands.write_note(info.context.store, info.context.caller, **given(input))
    return NoteWritten(note=written.note, created=written.created)


@subscription(NoteType)
async def note_written(
    info: Info,
    session_id: SessionId = None,
    board: BoardRef = None,
    scope: Scope = None,
    after: Annotated[int | None, about("A note's number. Without it: from now.")] = None,
) -> AsyncGenerator[Entry, None]:
    """Every note after that number, once and in order, then each new one."""
    store, caller = info.context.store, info.context.caller
    return queries.follow_notes(store, caller, session_id=session_id, board=board, scope=scope, after=after)
