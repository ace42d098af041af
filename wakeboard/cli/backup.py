"""`wakeboard backup` and `wakeboard restore`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from wakeboard.cli.options import DataDir
from wakeboard.data_folders import claim_data_folder, data_folder
from wakeboard.errors import UserError
from wakeboard.server.archive import read_contents
from wakeboard.server.backup import back_up
from wakeboard.server.backup import restore as restore_backup
from wakeboard.server.storage import storage
from wakeboard.services.local import DataFolderInUse
from wakeboard.settings import load_settings

app = typer.Typer()


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], data: DataDir = None) -> None:
    """Write every organization to a file. The server may be running."""

    async def run() -> None:
        async with storage(load_settings(), data_folder(data), share=True) as settings:
            await back_up(settings, file)

    asyncio.run(run())
    typer.echo(f"Wrote {file} ({file.stat().st_size:,} bytes).")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A file that `backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete Wakeboard's present tables.")] = False,
    data: DataDir = None,
) -> None:
    """Load a backup into the database. Stop every server first."""

    async def run() -> None:
        async with storage(load_settings(), claim_data_folder(data), create=True) as settings:
            await restore_backup(settings, file, replace=replace)

    read_contents(file)  # Before a local database is made for it.
    try:
        asyncio.run(run())
    except DataFolderInUse:
        raise UserError(f"A server is running on {data_folder(data)}. Stop it, then restore.") from None
    typer.echo(f"Restored {file}. Its keys work again; if you have none of them, run `wakeboard key recover --save`.")
