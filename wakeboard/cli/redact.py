"""`wakeboard redact`."""

import sys
from typing import Annotated

import typer

from wakeboard.cli.options import DataDir, text_of
from wakeboard.client import Client, accepted
from wakeboard.client.credentials import load_credentials
from wakeboard.data_folders import data_folder
from wakeboard.worker.logs import delete_logs_holding, logs_folder

app = typer.Typer()


@app.command()
def redact(
    text: Annotated[
        str | None, typer.Argument(help="The exact text. Leave it out to be asked, or to read standard input.")
    ] = None,
    data: DataDir = None,
) -> None:
    """Replace a text, such as a pasted secret, everywhere in the organization. This cannot be undone."""
    server = load_credentials(data)
    if text is None and sys.stdin.isatty():
        secret: str = typer.prompt("Text to redact", hide_input=True, err=True)
    else:
        secret = text_of("-" if text is None else text)
    with Client(server.url, server.token, timeout=3_600) as client:
        redacted = accepted(client.privacy.redact(secret))
    count = redacted.records
    logs = delete_logs_holding(logs_folder(data_folder(data)), secret)
    typer.echo(f"Replaced the text in {count} record{'s' * (count != 1)}.")
    if deleted := redacted.deleted_attachment_ids:
        typer.echo(f"Deleted the attachments that held it: {', '.join(deleted)}")
    if unchecked := redacted.unchecked_attachment_ids:
        typer.echo(
            "These attachments are not plain text, and could show it or hold it compressed. Check them with"
            f" `wakeboard card fetch`, and delete any with `wakeboard card detach`: {', '.join(unchecked)}"
        )
    if logs:
        typer.echo(f"Deleted {logs} run log{'s' * (logs != 1)} on this machine.")
    typer.echo("Earlier backups and exports still hold it. If it is a credential, revoke it too.")
