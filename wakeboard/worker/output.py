"""A run's output, as entries of a kind. They go to the run's log as they are, and masked to whoever listens."""

import codecs
from collections.abc import Callable

from wakeboard.client.output import NewEntry, OutputKind
from wakeboard.client.text import output_as_text
from wakeboard.worker.logs import RunLog
from wakeboard.worker.masking import MaskedStream, Masker


class RunOutput:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._streams: list[MaskedStream] = []
        self.masker = Masker()
        self.listeners: list[Callable[[NewEntry], None]] = []

    def said(self, text: str) -> None:
        self._add(OutputKind.SAID, text)

    def tool_call(self, tool: str, arguments: str) -> None:
        self._add(OutputKind.TOOL_CALL, arguments, tool)

    def tool_result(self, text: str) -> None:
        self._add(OutputKind.TOOL_RESULT, text)

    def program_line(self, text: str) -> None:
        self._add(OutputKind.PROGRAM, f"{text}\n")

    def program_stream(self) -> Callable[[bytes], None]:
        """A sink for one of a program's streams. Each needs its own: a chunk can end within a character or a secret."""
        decoder, stream = codecs.getincrementaldecoder("utf-8")(errors="replace"), MaskedStream(self.masker)
        self._streams.append(stream)

        def write(chunk: bytes) -> None:
            self._log.write(chunk)
            if self.listeners and (text := stream.feed(decoder.decode(chunk))):
                self._publish(NewEntry(OutputKind.PROGRAM, text))

        return write

    def end(self, stop_reason: str) -> None:
        for stream in self._streams:
            if held := stream.feed("", is_last=True):
                self._publish(NewEntry(OutputKind.PROGRAM, held))
        self.program_line(f"[wakeboard] The run ended: {stop_reason}")

    def _add(self, kind: OutputKind, text: str, tool: str | None = None) -> None:
        # JSON from a coding CLI can hold a lone surrogate, which UTF-8 cannot.
        text, tool = text.encode(errors="replace").decode(), tool and tool.encode(errors="replace").decode()
        self._log.write(output_as_text(kind, text, tool).encode())
        self._publish(NewEntry(kind, self.masker.mask(text), tool and self.masker.mask(tool)))

    def _publish(self, entry: NewEntry) -> None:
        for listener in self.listeners:
            listener(entry)
