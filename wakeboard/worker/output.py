"""A run's output, as entries of a kind. They go to the run's log and to whoever listens."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from wakeboard.worker.logs import RunLog

_LOGGED_CHARACTERS = 2_000  # Of a tool's arguments or result.


class OutputKind(StrEnum):
    SAID = "SAID"
    TOOL_CALL = "TOOL_CALL"
    TOOL_RESULT = "TOOL_RESULT"
    PROGRAM = "PROGRAM"


@dataclass(frozen=True)
class OutputEntry:
    kind: OutputKind
    text: str
    tool: str | None = None  # The name of the tool that was called.


class RunOutput:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self.listeners: list[Callable[[OutputEntry], None]] = []

    def said(self, text: str) -> None:
        self._add(OutputEntry(OutputKind.SAID, text), text)

    def tool_call(self, tool: str, arguments: str) -> None:
        self._add(OutputEntry(OutputKind.TOOL_CALL, arguments, tool), f"> {tool} {_shortened(arguments)}")

    def tool_result(self, text: str) -> None:
        self._add(OutputEntry(OutputKind.TOOL_RESULT, text), f"< {_shortened(text)}")

    def program_line(self, text: str) -> None:
        self._add(OutputEntry(OutputKind.PROGRAM, f"{text}\n"), text)

    def program_stream(self) -> Callable[[bytes], None]:
        """A sink for one of a program's streams. Each needs its own, since a chunk can end within a character."""
        decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

        def write(chunk: bytes) -> None:
            self._log.write(chunk)
            if self.listeners and (text := decoder.decode(chunk)):
                self._publish(OutputEntry(OutputKind.PROGRAM, text))

        return write

    def _add(self, entry: OutputEntry, logged: str) -> None:
        self._log.say(logged)
        self._publish(entry)

    def _publish(self, entry: OutputEntry) -> None:
        for listener in self.listeners:
            listener(entry)


def _shortened(text: str) -> str:
    return text.strip() if len(text) <= _LOGGED_CHARACTERS else f"{text[:_LOGGED_CHARACTERS]}..."
