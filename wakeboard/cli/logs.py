"""`wakeboard logs`."""

from collections import deque
from typing import Annotated

import typer

from wakeboard.cli.options import DataDir, data_folder
from wakeboard.client.text import one_line, printable
from wakeboard.errors import UserError
from wakeboard.team.fields import fold
from wakeboard.worker.logs import entries, logs_folder, read

app = typer.Typer()


@app.command()
def logs(
    run: Annotated[
        str | None, typer.Argument(help="A session's id, or a card's id or an agent's name for its newest run.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing until the run ends.")] = False,
    data: DataDir = None,
) -> None:
    """Show what a run on this machine printed. With no argument, list the newest runs."""

    folder = logs_folder(data_folder(data))
    wanted = fold(run or "")
    found = deque((e for e in entries(folder) if not wanted or wanted in (e.session_id, e.card_id, fold(e.agent))), 20)
    if not found:
        subject = f"a run of {run!r}" if run else "any run"
        raise UserError(f"{folder} has no log of {subject}. Logs stay on the machine that ran the agent.")
    if run or follow:
        for piece in read(folder, found[-1], follow=follow):
            typer.echo(printable(piece), nl=False)
        return
    for entry in found:
        started = f"{entry.started_at.astimezone():%Y-%m-%d %H:%M:%S}"
        typer.echo(f"{started}  {entry.session_id}  {entry.card_id or '-':<30}  {one_line(entry.agent)}")
