"""`wakeboard serve`."""

import asyncio
import logging
import os
from pathlib import Path
from typing import Annotated

import typer

from wakeboard.cli.options import DEFAULT_HOST, DEFAULT_PORT, DataDir, TakeOver
from wakeboard.client.credentials import FILE_NAME, Credentials
from wakeboard.dashboard.link import invitation
from wakeboard.data_folders import claim_data_folder, is_team_folder
from wakeboard.errors import UserError
from wakeboard.settings import load_settings
from wakeboard.team import load_team

app = typer.Typer()

PORT_HELP = f"The port. 0 picks a free one. Default: {DEFAULT_PORT}, or for a named team the first free from there."
NO_KEY = "This database was set up from another data folder, so {} holds no admin key."


@app.command()
def serve(
    team_file: Annotated[Path | None, typer.Argument(help="A team file to apply, and whose agents to run.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 is every one.")] = DEFAULT_HOST,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help=PORT_HELP)] = None,
    workers: Annotated[int, typer.Option(min=1, max=64, help="How many server processes share the port.")] = 1,
    take_over: TakeOver = False,
    data: DataDir = None,
) -> None:
    """Run the server.

    It runs a PostgreSQL and a Redis of its own, unless WAKEBOARD_DATABASE_URL and WAKEBOARD_REDIS_URL are set.
    """

    team = load_team(team_file) if team_file else None
    settings, data_dir = load_settings(), claim_data_folder(data, team_file)

    # The server takes half a second to import, which completing a file name should not wait for.
    from wakeboard.server.logs import configure_logging
    from wakeboard.server.ports import ports_for_team
    from wakeboard.server.running import running_server
    from wakeboard.server.signals import run_until_stopped

    if team:
        from wakeboard.worker.sandbox import check_sandbox  # Imports the worker, which only a team needs.

        check_sandbox(team, data_dir)  # Before the database starts, and before any card is queued.
    log = logging.getLogger("wakeboard.server")

    if port is None and ((team and team.name) or is_team_folder(data_dir)):
        ports = ports_for_team(data_dir, DEFAULT_PORT)
    else:
        ports = [DEFAULT_PORT if port is None else port]

    async def run() -> None:
        async with running_server(settings, host, ports, data_dir, processes=workers) as server:
            log.info("Wakeboard is ready at %s, with GraphQL at %s/graphql", server.url, server.url)
            log.info("The admin key is in %s" if server.token else NO_KEY.format("%s"), data_dir / FILE_NAME)
            log.info("%s", await invitation(server.url, server.token))
            if team:
                from wakeboard.server.team import run_team  # A server without a team saves the worker's memory.

                token = server.token or os.environ.get("WAKEBOARD_TOKEN")
                if not token:
                    cure = "To run a team, set WAKEBOARD_TOKEN to one, or run `wakeboard key recover --save`."
                    raise UserError(f"{NO_KEY.format(data_dir)} {cure}")
                await run_team(Credentials(server.url, token), team, data_dir, take_over=take_over)
            await asyncio.Event().wait()

    configure_logging(settings)
    run_until_stopped(run())
    log.info("Stopped")
