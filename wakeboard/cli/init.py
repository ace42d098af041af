"""`wakeboard init`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from wakeboard.errors import UserError
from wakeboard.repositories import checkout_of
from wakeboard.team.project import propose
from wakeboard.team.starter import LAND, new_team_name, starter_team
from wakeboard.worker.sandbox import SandboxUnavailable, working_bubblewrap

app = typer.Typer()


class Cli(StrEnum):
    CLAUDE_CODE = "claude-code"
    CODEX = "codex"
    GEMINI = "gemini"
    OPENCODE = "opencode"
    HERMES = "hermes"


@app.command()
def init(
    team_file: Annotated[Path, typer.Argument(help="The file to write.")] = Path("team.toml"),
    runner: Annotated[Cli, typer.Option(case_sensitive=False, help="What runs the agents.")] = Cli.CLAUDE_CODE,
) -> None:
    """Write a commented team file to start from, with budgets set."""
    try:
        working_bubblewrap()
        no_sandbox = None
    except SandboxUnavailable as error:
        no_sandbox = str(error)
    folder = team_file.parent.resolve()
    text = starter_team(runner.value, new_team_name(folder), folder, sandboxed=not no_sandbox)
    try:
        with team_file.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UserError(f"{team_file} already exists. Name another file, or delete that one first.") from None
    if no_sandbox:
        typer.echo(f"The sandbox cannot start here, so the agents get none, and few tools. {no_sandbox}", err=True)
    if not checkout_of(folder):
        typer.echo(f"{folder} is in no git repository, and the coder needs one. The file says what to do.", err=True)
    elif check := propose(folder).check:
        typer.echo(f"A card will land on {LAND} once this passes: {check}")
    else:
        typer.echo(f"Found no tests here. Set `check` in the file, or cards will land on {LAND} untested.", err=True)
    typer.echo(f"Wrote {team_file}. Add your first task to it, then run: wakeboard serve {shlex.quote(str(team_file))}")
