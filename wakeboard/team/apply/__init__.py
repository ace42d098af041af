"""Applying a team file to a server. Every step can be repeated, and none deletes anything."""

import asyncio
from collections.abc import Awaitable, Callable

from wakeboard.client import AsyncClient
from wakeboard.team.apply import agents, boards, schedules, server_checks, tasks
from wakeboard.team.apply.changes import Change
from wakeboard.team.apply.last_applied import LastApplied
from wakeboard.team.apply.state import Applying
from wakeboard.team.fields import fold
from wakeboard.team.origin import origin_of
from wakeboard.team.spec import Team

__all__ = ["STEPS", "Change", "apply_team", "check_origin"]

# Tasks are last, because a task starts its agent at once and all else must be in place by then.
STEPS: list[Callable[[Applying], Awaitable[None]]] = [
    agents.find_renamed,
    server_checks.refuse_another_repositorys_team,
    server_checks.check_against_server,
    agents.apply_agents,
    boards.open_boards,
    boards.apply_webhooks,
    boards.apply_gates,
    schedules.apply_schedules,
    agents.resume_changed_runners,
    agents.report_agents_that_left,
    tasks.apply_tasks,
]


async def apply_team(
    client: AsyncClient, team: Team, *, overwrite: bool = False, take_over: bool = False
) -> list[Change]:
    """Change on the server what has changed in the file since it was last applied. Returns what became of each entry.

    `overwrite` also resets what was changed on the server. `take_over` accepts agents that were last applied from an
    unrelated repository. Raises `TeamFileError` if the file does not fit this server.
    """
    applying = await _begin(client, team, overwrite=overwrite, take_over=take_over)
    for step in STEPS:
        await step(applying)
        # After the changes, so that an apply that is cut short makes them again instead of skipping them.
        await applying.last_applied.save(client)
    return applying.changes


async def check_origin(client: AsyncClient, team: Team) -> None:
    """Raises `TeamFileError` if the team's agents were last applied from an unrelated repository."""
    await server_checks.refuse_another_repositorys_team(await _begin(client, team))


async def _begin(client: AsyncClient, team: Team, *, overwrite: bool = False, take_over: bool = False) -> Applying:
    entries = {entry.target_id: entry async for entry in client.team_files.entries()}
    last_applied = LastApplied(await asyncio.to_thread(origin_of, team), entries, overwrite=overwrite)
    on_server = {fold(agent.name): agent async for agent in client.team.all()}
    return Applying(client, team, last_applied, on_server, take_over=take_over)
