"""A run's output, as entries of a kind. They are masked, and then go to the run's log and to whoever listens."""

import codecs
from collections.abc import Callable
from functools import partial

from wakeboard.client.output import NewEntry, OutputKind
from wakeboard.client.text import output_as_text
from wakeboard.worker.logs import RunLog, Tail
from wakeboard.worker.masking import MaskedStream, Masker


class RunOutput:
    def __init__(self, log: RunLog) -> None:
        self._log = log
        self._stream_ends: list[Callable[[], None]] = []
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

    def program_stream(self, copy: Tail | None = None) -> Callable[[bytes], None]:
        """A sink for one of a program's streams. Each needs its own: a chunk can end within a character or a secret."""
        decoder, stream = codecs.getincrementaldecoder("utf-8")(errors="replace"), MaskedStream(self.masker)

        def write(chunk: bytes, *, is_last: bool = False) -> None:
            if text := stream.feed(decoder.decode(chunk, is_last), is_last=is_last):
                self._publish(NewEntry(OutputKind.PROGRAM, text))
                if copy:
                    copy.write(text.encode())

        self._stream_ends.append(partial(write, b"", is_last=True))
        return write

    def flush(self) -> None:
        """Once a program has ended, give out what its streams held back as the possible start of a secret."""
        for end_stream in self._stream_ends:
            end_stream()

    def end(self, stop_reason: str) -> None:
        self.flush()
        self.program_line(f"[wakeboard] The run ended: {stop_reason}")

    def _add(self, kind: OutputKind, text: str, tool: str | None = None) -> None:
        # JSON from a coding CLI can hold a lone surrogate, which UTF-8 cannot.
        text, tool = text.encode(errors="replace").decode(), tool and tool.encode(errors="replace").decode()
        self._publish(NewEntry(kind, self.masker.mask(text), tool and self.masker.mask(tool)))

    def _publish(self, entry: NewEntry) -> None:
        self._log.write(output_as_text(entry.kind, entry.text, entry.tool).encode())
        for listener in self.listeners:
            listener(entry)
