"""Runs' output: sending it, following it, and how long it is kept. `Session.output` pages through it."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from datetime import datetime
from typing import Annotated

import strawberry
from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.output import appending
from wakeboard.models.output.following import OutputBatch, OutputLine, follow_lines, follow_output
from wakeboard.models.output.queries import ShownEntry
from wakeboard.models.output.rules import Append, NewEntry
from wakeboard.models.privacy import policy
from wakeboard.models.records.output import OutputKind
from wakeboard.models.storage.paging import MAX_SIZE
from wakeboard.schema.connections import connection
from wakeboard.schema.context import Info
from wakeboard.schema.declare import After, about, field, input_type, optional, payload, plain, shows, subscription
from wakeboard.schema.results import mutation
from wakeboard.schema.scalars import BigInt

strawberry.enum(OutputKind, description="What the model said, a tool call, a tool's result, or a program's text.")


@shows(ShownEntry)
class OutputEntryType:
    """One piece of a run's output."""

    cursor: str = plain("Pass it as `after` or `before` to go on from this entry.")
    number: BigInt = plain("1, 2, 3 … in each session. Entries that were omitted have used up their numbers.")
    kind: OutputKind = plain("What it is.")
    text: str = plain("For a tool call, its arguments. A program's text can hold many lines, or a part of one.")
    tool: str | None = plain("The name of the tool that was called.")
    at: datetime = plain("When the server got it.")
    omitted_before: BigInt = plain(
        "How many entries just before this one were not kept, since the run printed so much."
    )


OutputEntryConnection = connection("OutputEntry", OutputEntryType)


@shows(OutputBatch)
class OutputBatchType:
    """The next entries of a run's output."""

    entries: list[OutputEntryType] = plain("In order. Only the last batch can be empty.", most=MAX_SIZE)
    cursor: str = plain("Pass it as `after` to go on from this batch.")
    ended: bool = plain("The run is over, and this is the last batch.")


@shows(OutputLine)
class OutputLineType:
    """The latest line of a running session."""

    session_id: ID = plain("The session.")
    card_id: ID | None = plain("The card that it works on now.")
    kind: OutputKind = plain("The kind of the entry that the line is from.")
    text: str = plain("At most 200 characters. For a tool call, the start of its arguments.")
    tool: str | None = plain("The name of the tool that was called.")
    at: datetime = plain("When the server got it.")


@input_type
class OutputEntryInput:
    """One piece of a run's output."""

    kind: OutputKind = plain("What it is.")
    text: str = plain("At most 20,000 characters. Those that cannot be stored are replaced, and tokens are masked.")
    tool: str | None = optional("For a tool call: the tool's name.")


@input_type
class RunOutputInput:
    """The next entries of one run."""

    session_id: ID = plain("A session that has been started.")
    offset: int = plain("How many entries the sender has produced for this session before these: 0 at first.")
    entries: list[OutputEntryInput] = plain("In order.")


@input_type
class AppendOutputInput:
    """Output to store."""

    runs: list[RunOutputInput] = plain("At most 500 runs, each named once, with 2,000 entries in all.")


@input_type
class SetOutputRetentionInput:
    """How long the organization keeps runs' output."""

    days: int = plain("1 or more. The default is 30.")


@payload
class OutputAppended:
    """The output is stored."""

    added: int = plain("How many entries were new.")


@payload
class OutputRetentionSet:
    """The clock deletes older output from its next pass."""

    days: int = plain("The retention now in force, which is never longer than that of notes and questions.")


@field(int)
async def output_retention_days(info: Info) -> int:
    """How long a run's output is kept after its last entry. For an admin."""
    return await policy.output_retention_days(info.context.store, info.context.caller)


@mutation(no.InvalidInput)
async def append_output(info: Info, input: AppendOutputInput) -> OutputAppended:
    """Add to the output of any number of runs. Safe to repeat. For a gateway, or a session for itself."""
    appends = [
        Append(run.session_id, run.offset, [NewEntry(e.kind, e.text, e.tool or None) for e in run.entries])
        for run in input.runs
    ]
    return OutputAppended(added=await appending.append_output(info.context.store, info.context.caller, appends))


@mutation(no.InvalidInput)
async def set_output_retention(info: Info, input: SetOutputRetentionInput) -> OutputRetentionSet:
    """Set how long runs' output is kept. For an admin."""
    days = await policy.set_output_retention(info.context.store, info.context.caller, days=input.days)
    return OutputRetentionSet(days=days)


@subscription(OutputBatchType)
async def session_output(
    info: Info, session_id: Annotated[ID, about("A ses_ id.")], after: After = None
) -> AsyncGenerator[OutputBatch, None]:
    """Every entry after the cursor, once and in order, until the run is over. Without a cursor: from the start.

    For a key with content:read.
    """
    following = follow_output(info.context.store, info.context.caller, session_id=session_id, after=after)
    async with aclosing(following) as batches:
        async for batch in batches:
            yield batch
            # While a slow client is waited for, nothing is held for it and nothing is read.
            batch.entries.clear()
            await info.context.client.wait_for_room()


@subscription(list[OutputLineType], most=MAX_SIZE)
async def latest_output(
    info: Info,
    board: Annotated[ID | None, about("A brd_ id or its owner's agt_ id. Omitted: the company board.")] = None,
) -> AsyncGenerator[list[OutputLine], None]:
    """The latest line of each running session of a board: at once, then at most twice a second, if any changed.

    Each result replaces the one before. For a key with content:read.
    """
    return follow_lines(info.context.store, info.context.caller, board=board)
