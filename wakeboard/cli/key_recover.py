"""`wakeboard key recover`. Unlike the other key commands, it goes straight to the database."""

from typing import Annotated

import msgspec
import typer

from wakeboard.cli.options import DEFAULT_HOST, DEFAULT_PORT, DataDir
from wakeboard.client.credentials import FILE_NAME, Credentials
from wakeboard.data_folders import claim_data_folder, data_folder
from wakeboard.errors import UserError
from wakeboard.models.organizations.commands import NewKey, issue_key
from wakeboard.models.organizations.queries import all_organizations
from wakeboard.models.store import Store
from wakeboard.server.credentials import save_credentials, stored_credentials
from wakeboard.server.storage import with_store

app = typer.Typer()


@app.command()
def recover(
    org: Annotated[str | None, typer.Option(help="The organization's id, if there are several.")] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Put the key in credentials.json instead of printing it.")
    ] = False,
    data: DataDir = None,
) -> None:
    """Make a new admin key when you have lost yours. Needs access to the database, and no key."""

    async def issue(store: Store) -> NewKey:
        organizations = await all_organizations(store)
        matches = [organization for organization in organizations if org in (None, organization.id)]
        if len(matches) != 1:
            listing = "".join(f"\n  {organization.id}  {organization.name!r}" for organization in organizations)
            raise UserError(f"Choose an organization with --org:{listing}" if listing else "There is no organization.")
        return await issue_key(store, matches[0].id, "recovered admin key", ["admin"])

    data_dir = claim_data_folder(data) if save else data_folder(data)
    stored = stored_credentials(data_dir) if save else None
    key = with_store(data_dir, issue)
    if save:
        # `serve` corrects the address at its next start.
        save_credentials(
            data_dir, Credentials(stored.url if stored else f"http://{DEFAULT_HOST}:{DEFAULT_PORT}", key.token)
        )
        typer.echo(f"Saved {key.id} in {data_dir / FILE_NAME}.")
    else:
        typer.echo(msgspec.json.encode({"id": key.id, "token": key.token}))
