"""`wakeboard org`. No key can manage organizations, so these commands go straight to the database."""

from typing import Annotated

import msgspec
import typer

from wakeboard.cli.options import DataDir
from wakeboard.client.text import one_line
from wakeboard.data_folders import data_folder
from wakeboard.models.organizations.commands import create_organization
from wakeboard.models.organizations.queries import all_organizations
from wakeboard.server.storage import with_store

app = typer.Typer(name="org", help="Create and list organizations. Needs access to the database.", no_args_is_help=True)


@app.command()
def create(name: Annotated[str, typer.Argument(help="The organization's name.")], data: DataDir = None) -> None:
    """Create an organization, and print its id and admin token as JSON. The token is shown only this once."""

    created = with_store(data_folder(data), lambda store: create_organization(store, name))
    typer.echo(msgspec.json.encode({"id": created.id, "token": created.token}))


@app.command("list")
def list_organizations(data: DataDir = None) -> None:
    """Print each organization's id and name."""

    for organization in with_store(data_folder(data), all_organizations):
        typer.echo(f"{organization.id}  {one_line(organization.name)}")
