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
    count = 0
    with Client(server.url, server.token) as client:
        for note in client.notes.all(
            None if is_board else target, board=target if is_board else None, chain=not newest
        ):
            typer.echo(_describe(note))
            count += 1
    typer.echo(f"{count} {'current ' * newest}note{'s' * (count != 1)}.")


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
