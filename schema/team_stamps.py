"""What a view of the whole team follows, in place of polling."""

from collections.abc import AsyncGenerator

from wakeboard.models.agents.team_stamps import TeamStamps, follow_team
from wakeboard.schema.context import Info
from wakeboard.schema.declare import plain, shows, subscription


@shows(TeamStamps)
class TeamStampsType:
    """Opaque stamps. When one differs from the last, read its list again."""

    agents: str = plain("For `agents`, with their spending and cooldowns.")
    boards: str = plain("For `boards`, with their cursors and counts.")
    schedules: str = plain("For `schedules`.")
    sessions: str = plain("For `sessions`, with their status and usage.")


@subscription(TeamStampsType)
async def team_changed(info: Info) -> AsyncGenerator[TeamStamps, None]:
    """The stamps now, and again within about two seconds of each change. For a key with agents:read."""
    return follow_team(info.context.store, info.context.caller)
