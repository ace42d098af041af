"""`wakeboard apply`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from wakeboard.cli.options import DataDir, TakeOver
from wakeboard.client import AsyncClient
from wakeboard.client.credentials import load_credentials
from wakeboard.client.text import one_line
from wakeboard.team import Change, apply_team, load_team
from wakeboard.team.apply.changes import OVERWRITE_HINT

app = typer.Typer()


@app.command()
def apply(
    team_file: Annotated[Path, typer.Argument(help="The team file.")],
    check: Annotated[
        bool, typer.Option("--check", help="Only look for mistakes in the file. Needs no server.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Also reset the settings that were changed on the server.")
    ] = False,
    take_over: TakeOver = False,
    data: DataDir = None,
) -> None:
    """Apply what changed in a team file, and have running workers read theirs again. It deletes nothing."""

    team = load_team(team_file)
    if check:
        counts = f"agents: {len(team.agents)}, tasks: {len(team.tasks)}, schedules: {len(team.schedules)}"
        typer.echo(f"{team_file} has no mistakes ({counts}).")
        return
    server = load_credentials(data, team_file)

    async def send() -> list[Change]:
        async with AsyncClient(server.url, server.token) as client:
            return await apply_team(client, team, overwrite=overwrite, take_over=take_over)

    changes = asyncio.run(send())
    for change in changes:
        typer.echo(f"{change.action:<9}  {change.kind:<8}  {change.id}  {one_line(change.name)}")
        for detail in change.details:
            typer.echo(f"{'':<9}  {one_line(detail)}")
    if any(change.differences for change in changes):
        typer.echo(OVERWRITE_HINT)
