from datetime import datetime
from enum import auto
from typing import Annotated

from wakeboard.models.storage.columns import References, table
from wakeboard.models.storage.rows import Choice, Record, Row


class NoteScope(Choice):
    TREE = auto()
    BOARD = auto()


ROOM = {NoteScope.TREE: 500, NoteScope.BOARD: 10_000}


@table("notebooks")
class Notebook(Record, frozen=True, kw_only=True):
    """The notes of one tree or one board. It has the id of that root session or board."""

    # The board whose lock a write to it takes.
    guard_id: str
    last_number: int = 0
    # Less than `last_number` once retention or erasure has deleted some.
    held: int = 0

    @property
    def lock_id(self) -> str:
        return self.guard_id

    @property
    def room(self) -> int:
        return ROOM[scope_of(self.id)]


@table(
    "notes",
    unique=[("notebook_id", "number"), ("notebook_id", "supersedes")],
    indexes=[("notebook_id", "digest"), ("root_id",), ("organization_id", "created_at")],
)
class Note(Record, frozen=True, kw_only=True):
    holds_content = True

    organization_id: Annotated[str, References("Organization")]
    notebook_id: Annotated[str, References("Notebook")]
    # The board whose lock a write to it takes.
    guard_id: str
    number: int
    session_id: Annotated[str, References("Session", db_constraint=False)]
    # The writer's tree, by which erasure finds a board's notes too.
    root_id: Annotated[str, References("Session", db_constraint=False)]
    agent: str
    kind: str
    text: str
    tags: tuple[str, ...]
    labels: tuple[str, ...]
    digest: str
    # The first sentence and the size of the text, so that a read can choose its view without loading any text.
    gist: str
    weight: int
    supersedes: int | None
    superseded_by: int | None = None
    created_at: datetime

    @property
    def lock_id(self) -> str:
        return self.guard_id


class Entry(Row, frozen=True, kw_only=True):
    """A note as one reader is shown it: whole, cut to its first sentence, or without its content."""

    number: int
    session_id: str
    agent: str
    kind: str
    text: str | None = None
    tags: tuple[str, ...] | None = None
    labels: tuple[str, ...]
    weight: int = 0
    supersedes: int | None
    superseded_by: int | None
    created_at: datetime


def scope_of(notebook_id: str) -> NoteScope:
    return NoteScope.BOARD if notebook_id.startswith("brd_") else NoteScope.TREE


def note_id(notebook_id: str, number: int) -> str:
    return f"{notebook_id}:{number}"
