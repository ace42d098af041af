"""`wakeboard notes`."""

from typing import Annotated

import typer

from wakeboard.cli.options import DataDir
from wakeboard.client import Client
from wakeboard.client.credentials import load_credentials
from wakeboard.client.notes import Note
from wakeboard.client.text import one_line, printable

app = typer.Typer()


@app.command()
def notes(
    session: Annotated[
        str, typer.Argument(help="Any session of the tree. For a board's notes, its id or its owner's.")
    ],
    newest: Annotated[
        bool, typer.Option("--newest", help="Only the newest of each chain, as agents read them.")
    ] = False,
    data: DataDir = None,
) -> None:
    """List the notes that a tree of sessions, or a board, shares."""

    server, target = load_credentials(data), session.strip().lower()
    is_board = target.startswith(("brd_", "agt_"))
    session_id, board = (None, target) if is_board else (target, None)
    count = 0
    with Client(server.url, server.token) as client:
        for note in client.notes.all(session_id, board=board, chain=not newest):
            typer.echo(_describe(note))
            count += 1
        notebook = client.notes.notebook(session_id, board=board)
    left = max(0, notebook.room - notebook.held)
    room = f"There is room for {left:,} more, of {notebook.room:,}." if left else "There is no room for another."
    typer.echo(f"{count:,} {'current ' * newest}note{'s' * (count != 1)}. {room}")


def _describe(note: Note) -> str:

    written = f"{note.created_at.astimezone():%Y-%m-%d %H:%M:%S}"
    heading = f"#{note.number}  {written}  {note.agent}  {note.session_id}  {note.kind}"
    if note.tags:
        heading += f" [{', '.join(map(one_line, note.tags))}]"
    if note.supersedes:
        heading += f" (supersedes #{note.supersedes})"
    if note.superseded_by:
        heading += f" (superseded by #{note.superseded_by})"
    text = "(Its text needs a key with content:read.)" if note.text is None else note.text
    return "\n    ".join([printable(heading), *printable(text).splitlines()])
