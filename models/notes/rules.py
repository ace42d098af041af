from msgspec.structs import replace

from wakeboard.models.feed import topics
from wakeboard.models.named_queries.notes import CURRENT_WITH_DIGEST, NOTE, NOTEBOOK
from wakeboard.models.notes.draft import Draft
from wakeboard.models.notes.views import weigh_body
from wakeboard.models.records.note import Note, Notebook, note_id
from wakeboard.models.records.session import Session
from wakeboard.models.refusals import AlreadySuperseded, NotesFull, UnknownNote
from wakeboard.models.unit_of_work import UnitOfWork


def write(
    uow: UnitOfWork, writer: Session, empty: Notebook, draft: Draft, digest: str, supersedes: int | None
) -> tuple[Note, bool]:
    """The note, and whether it is new. `empty` stands for the notebook until its first note."""
    same = uow.find(
        CURRENT_WITH_DIGEST(empty.id, digest),
        lambda note: (note.notebook_id, note.digest, note.superseded_by) == (empty.id, digest, None),
    )
    if same:
        return same[0], False

    notebook = uow.get(NOTEBOOK(empty.id)) or empty
    number = notebook.last_number + 1
    if supersedes is not None:
        _supersede(uow, notebook, supersedes, number)
    if notebook.held >= notebook.room:
        raise NotesFull(f"There are {notebook.room:,} notes here, which is the limit. Go on without writing this one.")
    uow.put(replace(notebook, last_number=number, held=notebook.held + 1))
    uow.signal(topics.notes_in(notebook.id))
    note = Note(
        id=note_id(notebook.id, number),
        organization_id=writer.organization_id,
        notebook_id=notebook.id,
        guard_id=notebook.guard_id,
        number=number,
        session_id=writer.id,
        root_id=writer.root_id,
        agent=writer.agent,
        kind=draft.kind,
        text=draft.text,
        tags=draft.tags,
        labels=writer.labels,
        digest=digest,
        gist=draft.gist,
        weight=weigh_body(draft.text),
        supersedes=supersedes,
        created_at=uow.now,
    )
    return uow.put(note), True


def _supersede(uow: UnitOfWork, notebook: Notebook, number: int, by: int) -> None:
    old = uow.get(NOTE(note_id(notebook.id, number)))
    if old is None:
        raise UnknownNote(f"There is no note #{number} here. Read the notes to see their numbers.")
    if old.superseded_by is not None:
        raise AlreadySuperseded(
            f"Note #{number} has been replaced by #{old.superseded_by}. Replace that one instead.", old.superseded_by
        )
    uow.put(replace(old, superseded_by=by))
