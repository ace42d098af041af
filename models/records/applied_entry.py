from datetime import datetime
from typing import Annotated

import msgspec

from wakeboard.models.storage.columns import References, table
from wakeboard.models.storage.rows import Record


class TeamFile(msgspec.Struct, frozen=True, kw_only=True):
    """A team file, as whoever applied it described it."""

    team: str | None = None
    repository: str
    path: str
    ancestry: tuple[str, ...] = ()


@table("applied_entries", indexes=[("organization_id", "id"), ("organization_id", "applied_at")])
class AppliedEntry(Record, frozen=True, kw_only=True):
    """What a team file last said of one agent, task, schedule, board or webhook.

    It holds a hash of each setting and never its text, so there is nothing in it to erase or redact.
    """

    organization_id: Annotated[str, References("Organization")]
    target_id: str
    team_file: TeamFile
    hashes: dict[str, str]
    applied_at: datetime

    @property
    def lock_id(self) -> str:
        return self.organization_id
