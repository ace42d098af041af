"""`client.output`: what runs print and say. Reading it needs a key with content:read."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from datetime import datetime
from enum import StrEnum

import msgspec

from wakeboard.client.errors import ApiError, ClientError
from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import Record, Refusal, selection

ENTRY_CHARACTERS = 20_000
TOOL_CHARACTERS = 200


class OutputKind(StrEnum):
    SAID = "SAID"
    TOOL_CALL = "TOOL_CALL"
    TOOL_RESULT = "TOOL_RESULT"
    PROGRAM = "PROGRAM"


class NewEntry(Record, frozen=True, omit_defaults=True):
    kind: OutputKind
    text: str
    tool: str | None = None  # The name of the tool that was called.


class Append(Record, frozen=True):
    session_id: str
    offset: int  # How many entries the sender has produced for this session before these.
    entries: Sequence[NewEntry]


class OutputEntry(Record, frozen=True):
    cursor: str
    number: int
    kind: OutputKind
    text: str
    tool: str | None
    at: datetime
    omitted_before: int


class OutputLine(Record, frozen=True):
    session_id: str
    card_id: str | None
    kind: OutputKind
    text: str
    tool: str | None
    at: datetime


class OutputAppended(Record, frozen=True):
    added: int


class OutputRetentionSet(Record, frozen=True):
    days: int


_PAGE = f"""query($id: ID!, $first: Int, $after: String, $last: Int, $before: String) {{ session(id: $id) {{
    output(first: $first, after: $after, last: $last, before: $before) {{ nodes {{ {selection(OutputEntry)} }}
        pageInfo {{ hasNextPage hasPreviousPage }} }} }} }}"""
_FOLLOW = f"""subscription($id: ID!, $after: String) {{
    sessionOutput(sessionId: $id, after: $after) {{ cursor ended entries {{ {selection(OutputEntry)} }} }} }}"""


class OutputCalls(Calls[Mode]):
    @call
    async def append(self, *runs: Append) -> OutputAppended | Refusal:
        """For a gateway, or a session for itself. Entries that the server already has are ignored."""
        return await self._link.mutate_for(OutputAppended, "appendOutput", {"runs": runs}, repeatable=True)

    @stream
    async def read(self, session_id: str, *, newest_first: bool = False) -> AsyncGenerator[OutputEntry, None]:
        """The entries so far."""
        variables = {"id": session_id, "last" if newest_first else "first": 500}
        while True:
            session = (await self._link.execute(_PAGE, variables, repeatable=True))["session"]
            if session is None:
                raise ApiError.of(f"There is no session {session_id!r}.", "NOT_FOUND")
            if session["output"] is None:
                raise ApiError.of("This needs a key with the content:read scope.", "FORBIDDEN")
            entries = msgspec.convert(session["output"]["nodes"], list[OutputEntry])
            for entry in reversed(entries) if newest_first else entries:
                yield entry
            if not session["output"]["pageInfo"]["hasPreviousPage" if newest_first else "hasNextPage"]:
                return
            variables |= {"before": entries[0].cursor} if newest_first else {"after": entries[-1].cursor}

    @stream
    async def follow(
        self, session_id: str, *, after: str | None = None, on_outage: Callable[[ClientError], None] | None = None
    ) -> AsyncGenerator[OutputEntry, None]:
        """Each entry from the start or past a cursor, once and in order across outages, until the run is over."""
        variables = {"id": session_id, "after": after}
        async with aclosing(self._link.subscribe(_FOLLOW, lambda: variables, on_outage)) as results:
            async for result in results:
                batch = result["sessionOutput"]
                for entry in msgspec.convert(batch["entries"], list[OutputEntry]):
                    yield entry
                if batch["ended"]:
                    return
                variables["after"] = batch["cursor"]

    @stream
    def latest(self, board: str | None = None) -> AsyncGenerator[list[OutputLine], None]:
        """The latest line of each running session of a board: now, and again whenever one has changed."""
        return self._link.follow(list[OutputLine], "latestOutput", {"board": ("ID", board)})

    @call
    async def set_retention(self, days: int) -> OutputRetentionSet | Refusal:
        return await self._link.mutate_for(OutputRetentionSet, "setOutputRetention", {"days": days}, repeatable=True)
