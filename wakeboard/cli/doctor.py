"""`wakeboard doctor`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from wakeboard.cli.options import DataDir
from wakeboard.data_folders import data_folder
from wakeboard.server.doctor import examine

app = typer.Typer()

COLOURS = {"ok": "green", "note": "yellow", "FAIL": "red"}


@app.command()
def doctor(
    team_file: Annotated[Path | None, typer.Argument(help="Also check that this team can run here.")] = None,
    data: DataDir = None,
) -> None:
    """Check the settings, disk, database, Redis and server, and say what to fix. Exits with 1 if a check fails."""

    async def report() -> bool:
        healthy = True
        async for finding in examine(data_folder(data, team_file), team_file):
            typer.echo(f"{typer.style(f'{finding.level:<4}', fg=COLOURS[finding.level])}  {finding.text}")
            healthy &= finding.level != "FAIL"
        return healthy

    raise typer.Exit(0 if asyncio.run(report()) else 1)
