"""`client.team_files`: what the server remembers of the team files that were applied to it."""

from collections.abc import AsyncGenerator, Mapping
from datetime import datetime

from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import Record, Refusal


class TeamFile(Record, frozen=True):
    team: str | None
    repository: str
    path: str
    ancestry: list[str]


class AppliedEntry(Record, frozen=True):
    target_id: str
    team_file: TeamFile
    hashes: dict[str, str]


class ApplyRecorded(Record, frozen=True):
    applied_at: datetime


class TeamFileCalls(Calls[Mode]):
    @stream
    def entries(self) -> AsyncGenerator[AppliedEntry, None]:
        return self._link.records(AppliedEntry, "appliedEntries", {})

    @call
    async def record(self, team_file: TeamFile, hashes: Mapping[str, Mapping[str, str]]) -> ApplyRecorded | Refusal:
        """`hashes` has those of each target's settings, by its id. Running workers then read their files again."""
        input = {"teamFile": team_file, "entries": [{"targetId": id, "hashes": each} for id, each in hashes.items()]}
        return await self._link.mutate_for(ApplyRecorded, "recordApply", input, repeatable=True)

    @stream
    def applies(self) -> AsyncGenerator[datetime, None]:
        """When a team file was last applied, then each later time. After an outage, the last one comes again."""
        return self._link.follow(datetime, "teamApplied", {})
