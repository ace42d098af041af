"""`wakeboard notify`."""

from pathlib import Path
from typing import Annotated

import typer

from wakeboard.cli.options import DEFAULT_HOST, DEFAULT_PORT, DataDir
from wakeboard.cli.output import Styled, say
from wakeboard.client import NoCredentials
from wakeboard.client.credentials import load_credentials
from wakeboard.errors import UserError
from wakeboard.team import load_team
from wakeboard.worker.notifications.messages import Wording
from wakeboard.worker.notifications.receivers import receivers_of

app = typer.Typer(name="notify", help="Try out a team file's notifications.", no_args_is_help=True)


@app.command()
def test(
    team_file: Annotated[Path, typer.Argument(help="The team file.")] = Path("team.toml"), data: DataDir = None
) -> None:
    """Send a message to each `[[notify]]` entry. It needs no server, and exits with 1 if any fails."""
    team = load_team(team_file)
    if not team.notify:
        raise UserError(f'{team_file} has no [[notify]] entry. Add one with url_env = "NAME", and set that variable.')
    try:
        server_url = load_credentials(data, team_file).url
    except NoCredentials:
        server_url = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"
    failed = 0
    for receiver in receivers_of(team):
        problem = receiver.send(Wording(receiver.spec.dashboard_url or server_url).test())
        say([f"{receiver.spec.identity}: ", Styled(problem, "red") if problem else Styled("Sent.", "green")])
        failed += problem is not None
    if failed:
        raise UserError(f"{failed} of {len(team.notify)} could not be sent. Check the URL and the network.")
