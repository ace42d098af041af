"""What was last applied from team files, and how workers hear of an apply."""

from collections.abc import AsyncGenerator
from datetime import datetime

from strawberry import ID
from strawberry.scalars import JSON

from wakeboard.models import refusals as no
from wakeboard.models.records.applied_entry import AppliedEntry, TeamFile
from wakeboard.models.storage.paging import Page
from wakeboard.models.team_files import commands, queries
from wakeboard.schema.connections import connection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import (
    After,
    First,
    field,
    given,
    holding,
    input_type,
    optional,
    payload,
    plain,
    shows,
    subscription,
)
from wakeboard.schema.results import mutation

_TEAM = "The `name` in the file, if it has one."
_REPOSITORY = "The folder of its git repository or, outside one, its own folder."
_PATH = "Its path from there."
_ANCESTRY = "Values that the repository's clones share, such as the id of its first commit."
_TARGET = "The id of the agent, card, schedule, board or webhook."
_HASHES = "An object with a hexadecimal hash of each setting's value in the file."


@shows(TeamFile)
class TeamFileType:
    """A team file, as whoever applied it described it."""

    team: str | None = plain(_TEAM)
    repository: str = plain(_REPOSITORY)
    path: str = plain(_PATH)
    ancestry: list[str] = plain(_ANCESTRY)


@shows(AppliedEntry)
class AppliedEntryType:
    """What a team file last said of one thing, so that the next apply can tell what changed in the file."""

    target_id: ID = plain(_TARGET)
    team_file: TeamFile = holding(TeamFileType, "The file that it came from.")
    hashes: JSON = plain(_HASHES)
    applied_at: datetime = plain("When it was recorded.")


AppliedEntryConnection = connection("AppliedEntry", AppliedEntryType)


@input_type
class TeamFileInput:
    """The file that is being applied."""

    repository: str = plain(_REPOSITORY)
    path: str = plain(_PATH)
    team: str | None = optional(_TEAM)
    ancestry: list[str] | None = optional(_ANCESTRY)


@input_type
class AppliedEntryInput:
    """What the file says of one thing."""

    target_id: ID = plain(_TARGET)
    hashes: JSON = plain(_HASHES)


@input_type
class RecordApplyInput:
    """Entries of a team file that have been applied."""

    team_file: TeamFileInput = plain("The file.")
    entries: list[AppliedEntryInput] = plain(f"At most {commands.MOST_ENTRIES}. Each replaces its target's last one.")


@payload
class ApplyRecorded:
    """The entries are stored."""

    applied_at: datetime = plain("When.")


@field(AppliedEntryConnection)
async def applied_entries(info: Info, first: First = None, after: After = None) -> Page[AppliedEntry]:
    """What was last applied from team files. For a key with agents:write."""
    return await queries.list_applied_entries(info.context.store, info.context.caller, first=first, after=after)


@mutation(no.InvalidInput)
async def record_apply(info: Info, input: RecordApplyInput) -> ApplyRecorded:
    """Remember what a team file said, and have running workers read their own file again."""
    applied_at = await commands.record_apply(
        info.context.store,
        info.context.caller,
        team_file=given(input.team_file),
        entries=[vars(entry) for entry in input.entries],
    )
    return ApplyRecorded(applied_at=applied_at)


@subscription(datetime)
async def team_applied(info: Info) -> AsyncGenerator[datetime, None]:
    """For a gateway: when a team file was last applied, if one ever was, then each later time."""
    return queries.follow_applies(info.context.store, info.context.caller)
