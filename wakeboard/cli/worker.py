"""`wakeboard worker`."""

import asyncio
import logging
import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
import uvloop

from wakeboard.cli.options import DataDir
from wakeboard.client import AsyncClient, Unreachable
from wakeboard.client.credentials import load_credentials
from wakeboard.data_folders import claim_data_folder
from wakeboard.errors import UserError
from wakeboard.team import load_team
from wakeboard.team.apply import check_origin
from wakeboard.worker import run_worker
from wakeboard.worker.lease import persist

app = typer.Typer()


@app.command()
def worker(team_file: Annotated[Path, typer.Argument(help="The team file.")], data: DataDir = None) -> None:
    """Run a team file's agents when they are woken, and its webhooks."""

    team = load_team(team_file)
    lands = any(spec.land for spec in team.repositories)
    if not (team.webhooks or team.notify or team.github or lands or any(agent.runner for agent in team.agents)):
        raise UserError(f"No agent in {team_file} has a `runner`, and it names no webhook, so there is nothing to run.")
    server = load_credentials(data, team_file)
    data_dir = claim_data_folder(data, team_file)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")

    async def check_and_run() -> None:
        # A server that we were not told of, but found in a data folder, may be another repository's.
        if not os.environ.get("WAKEBOARD_TOKEN"):
            async with AsyncClient(server.url, server.token, retries=0) as client:
                try:
                    await check_origin(client, team)
                except Unreachable as error:
                    logging.warning("%s. The worker keeps trying.", str(error).rstrip("."))
                    await persist(lambda: check_origin(client, team))
        await run_worker(server.url, server.token, team, data_dir)

    async def work() -> None:
        running = asyncio.create_task(check_and_run())
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
                asyncio.get_running_loop().add_signal_handler(number, running.cancel)
        with suppress(asyncio.CancelledError):
            await running

    uvloop.run(work())
