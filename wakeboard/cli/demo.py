"""`wakeboard demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from wakeboard.demo.coding_story import landing_code
from wakeboard.demo.play import play
from wakeboard.demo.story import gated_review, launch_report
from wakeboard.errors import UserError
from wakeboard.server.signals import run_until_stopped

app = typer.Typer()


@app.command()
def demo(
    stay: Annotated[bool, typer.Option("--stay", help="Keep the server up afterwards, until Ctrl-C.")] = False,
    gated: Annotated[bool, typer.Option("--gated", help="Show a gated board: review, rework and two passes.")] = False,
    code: Annotated[
        bool, typer.Option("--code", help="Show code landing, through a conflict and a failed check.")
    ] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")] = 0,
) -> None:
    """Watch a team of scripted agents work a board. It needs no model, and leaves your data alone."""
    if gated and code:
        raise UserError("--gated and --code are two stories. Choose one.")
    with TemporaryDirectory(prefix="wakeboard-demo-repository-") as folder:
        story = landing_code(Path(folder).resolve()) if code else gated_review() if gated else launch_report()
        run_until_stopped(play(story, typer.echo, port=port, stay=stay))
