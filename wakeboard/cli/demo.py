"""`wakeboard demo`."""

from typing import Annotated

import typer

from wakeboard.demo.play import play
from wakeboard.demo.story import gated_review, launch_report
from wakeboard.server.signals import run_until_stopped

app = typer.Typer()


@app.command()
def demo(
    stay: Annotated[bool, typer.Option("--stay", help="Keep the server up afterwards, until Ctrl-C.")] = False,
    gated: Annotated[bool, typer.Option("--gated", help="Show a gated board: review, rework and two passes.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")] = 0,
) -> None:
    """Watch a team of scripted agents work a board. It needs no model, and leaves your data alone."""

    run_until_stopped(play(gated_review() if gated else launch_report(), typer.echo, port=port, stay=stay))
