from datetime import datetime
from typing import Annotated

import msgspec
from tortoise import fields

from wakeboard.models.storage.columns import Column, References, table
from wakeboard.models.storage.rows import Row


class ImportCounts(msgspec.Struct):
    """What an import added, and what it left out."""

    agents: int = 0
    boards: int = 0
    cards: int = 0
    comments: int = 0
    events: int = 0
    notes: int = 0
    attachments: int = 0
    schedules: int = 0
    already_there: int = 0
    unknown_assignees: int = 0
    unknown_links: int = 0
    new_ids: bool = False


class Result(msgspec.Struct, frozen=True):
    tally: ImportCounts | None = None
    refusal: str | None = None


@table("imports")
class Import(Row, frozen=True):
    id: str
    # How many records have been applied so far.
    applied: int
    result: Result | None
    created_at: datetime
    # None only for one that was begun before this was stored.
    organization_id: Annotated[str | None, References("Organization")] = None

    @property
    def tally(self) -> ImportCounts | None:
        return self.result.tally if self.result else None


@table("staged_records")
class StagedRecord(Row, frozen=True):
    """A line of an import that is waiting for the rest to arrive."""

    # Its import, its kind and its key, so that the one index both finds a record and lists those of a kind.
    id: Annotated[str, Column(fields.CharField, max_length=200, primary_key=True)]
    line: int
    data: str
