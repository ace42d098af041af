from datetime import datetime
from enum import auto
from typing import Annotated

from wakeboard.models.storage.columns import BigInt, References, table
from wakeboard.models.storage.rows import Choice, Row


class OutputKind(Choice):
    SAID = auto()
    TOOL_CALL = auto()
    TOOL_RESULT = auto()
    PROGRAM = auto()


@table("outputs", indexes=[("organization_id", "written_hour")])
class Output(Row, frozen=True, kw_only=True):
    """The totals of one session's output. It has that session's id, and is made by the first append."""

    id: str
    organization_id: Annotated[str, References("Organization", db_constraint=False)]
    # An append is stored only if this is still what it read.
    version: BigInt = 0
    last_number: BigInt = 0
    # Of all entries so far, including those that the bounds have dropped since.
    size: BigInt = 0
    # How many entries each of the two possible senders has sent, by which a repeat is recognized.
    sent_by_gateway: BigInt = 0
    sent_by_session: BigInt = 0
    # When the hour of the last append began. An exact time would change the index with every append.
    written_hour: datetime | None = None
    # Its subject was erased, so whatever the run still sends is dropped.
    erased: bool = False


@table("output_entries", unique=[("session_id", "number")])
class OutputEntry(Row, frozen=True, kw_only=True):
    holds_content = True

    organization_id: Annotated[str, References("Organization", db_constraint=False)]
    session_id: Annotated[str, References("Session", db_constraint=False)]
    number: BigInt
    kind: OutputKind
    text: str
    tool: str | None
    # The output's `size` just after this entry.
    size_so_far: BigInt
    at: datetime
