"""Charging what a run used but never reported, as when its worker is killed. The conversation's next run does it."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from wakeboard.client import Usage

# Tells the server the totals of the session with this id.
Report = Callable[[str, Usage], Awaitable[None]]


class _Reading(msgspec.Struct):
    session_id: str
    conversation_id: str
    at_start: Usage  # The conversation's totals.
    seen: Usage  # The run's own. A killed Claude Code saves none, so the conversation's totals can lack these.


class Meter:
    def __init__(self, path: Path, session_id: str, report: Report) -> None:
        self._path, self._session_id, self._report = path, session_id, report
        self._reading: _Reading | None = None

    async def take_over(self, conversation_id: str, totals: Usage) -> None:
        """Settle the last run's usage, and measure this run's from the conversation's `totals` on."""
        with suppress(OSError, msgspec.DecodeError):
            last = msgspec.json.decode(self._path.read_bytes(), type=_Reading)
            if last.session_id != self._session_id:
                await self._settle(last, totals if last.conversation_id == conversation_id else last.at_start)
        self._reading = _Reading(self._session_id, conversation_id, totals, Usage())
        self.note(Usage())

    def note(self, usage: Usage) -> None:
        if self._reading:
            self._reading.seen = usage
            with suppress(OSError):  # The conversation was erased meanwhile, or the disk is full.
                self._path.write_bytes(msgspec.json.encode(self._reading))

    async def _settle(self, last: _Reading, totals: Usage) -> None:
        used = Usage(
            max(last.seen.tokens, totals.tokens - last.at_start.tokens),
            max(last.seen.micro_usd, totals.micro_usd - last.at_start.micro_usd),
        )
        await self._report(last.session_id, used)
