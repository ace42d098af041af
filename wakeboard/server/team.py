"""Running a team beside its server."""

import logging
from contextlib import suppress
from pathlib import Path

from wakeboard.client import AsyncClient, ClientError, accepted
from wakeboard.client.credentials import Credentials
from wakeboard.team import Change, Team, apply_team
from wakeboard.team.apply.changes import OVERWRITE_HINT
from wakeboard.worker import run_worker

log = logging.getLogger(__name__)

# For any agent and for webhooks, since a later `apply` may add either.
WORKER_SCOPES = ["sessions:write", "agents:read"]


async def run_team(admin: Credentials, team: Team, data_dir: Path, *, take_over: bool = False) -> None:
    """Apply the team, then run its agents until cancelled, with a key that can do only that and ends with the run."""
    async with AsyncClient(admin.url, admin.token, retries=2) as client:
        _report(await apply_team(client, team, take_over=take_over))
        scopes = [*WORKER_SCOPES, "agents:write"] if team.github else WORKER_SCOPES
        key = accepted(await client.keys.create("worker of `wakeboard serve`", scopes))
        try:
            await run_worker(admin.url, key.token, team, data_dir)
        finally:
            # Its token exists only in this process, so a key that outlives it is of no use to anyone.
            with suppress(ClientError):
                await client.keys.revoke(key.key_id)


def _report(changes: list[Change]) -> None:
    for change in changes:
        if change.details:
            level = logging.WARNING if change.action == "unlisted" else logging.INFO
            log.log(level, "The %s %s (%s): %s", change.kind, change.name, change.action, "; ".join(change.details))
    if any(change.differences for change in changes):
        log.info("%s", OVERWRITE_HINT)
