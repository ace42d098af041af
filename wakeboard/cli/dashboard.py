"""`wakeboard dashboard`."""

import asyncio
from typing import Annotated

import typer

from wakeboard.cli.options import DataDir
from wakeboard.client import AsyncClient
from wakeboard.client.credentials import load_credentials
from wakeboard.dashboard.link import sign_in_link

app = typer.Typer()


@app.command()
def dashboard(
    person: Annotated[
        str | None, typer.Option(help="The name that signs the browser's writes. Default: your login name.")
    ] = None,
    data: DataDir = None,
) -> None:
    """Print a link that signs a browser in to the dashboard. It works once, for ten minutes."""

    server = load_credentials(data)

    async def link() -> str:
        async with AsyncClient(server.url, server.token) as client:
            return await sign_in_link(client, person)

    typer.echo(asyncio.run(link()))
