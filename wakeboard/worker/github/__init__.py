"""Keeping a board in step with a repository on GitHub. docs/github.md says what is promised.

syncing.py takes the worker's turn and polls. Each poll brings issues in (issues.py), sends results back (results.py),
keeps the pull request up to date (pull_request.py), and brings in its reviews and failed checks (feedback.py).
"""

import asyncio
import os
from importlib import import_module

from wakeboard.client import AsyncClient
from wakeboard.team import Team
from wakeboard.team.mistakes import Mistake
from wakeboard.worker.lease import persist
from wakeboard.worker.worktrees import Repositories

_SCOPES = ("sessions:write", "agents:read", "agents:write")


def check_github_token(team: Team) -> None:
    if team.github is None:
        return
    token = os.environ.get(team.github.token_env, "").strip()
    # An HTTP library that refused the header would quote it in its error.
    if not (token and token.isascii() and token.isprintable() and " " not in token):
        problem = "holds characters that no token has" if token else "is not set"
        message = f"{team.github.token_env} {problem}. Set it to a token for {team.github.repository}."
        raise team.source.error([Mistake(("github", "token_env"), message)])


async def check_github_rights(client: AsyncClient, team: Team) -> None:
    if team.github:
        scopes = set((await persist(client.viewer)).scopes)
        if "admin" not in scopes and not scopes.issuperset(_SCOPES):
            message = f"To sync with GitHub, the worker's key needs the scopes {', '.join(_SCOPES)}."
            raise team.source.error([Mistake(("github",), message)])


async def sync_with_github(client: AsyncClient, team: Team, repositories: Repositories) -> None:
    """Runs until it is cancelled, even for a team that has no `[github]`."""
    if team.github is None:
        await asyncio.Event().wait()
    # githubkit is large, and most workers never need it.
    syncing = await asyncio.to_thread(import_module, f"{__name__}.syncing")
    await syncing.take_turns(client, team, repositories)
