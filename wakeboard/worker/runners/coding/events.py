"""Reading what a CLI prints, which is meant to be a JSON object on each line and can be anything."""

import json
import re
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

Event = dict[str, Any]
_START_OF_OBJECT = re.compile(rb'\{\s*"')
_LONGEST_LINE = 32_000_000
_LARGEST_AMOUNT = 10**12  # Far beyond any real count of tokens, or time in seconds.


class JsonLines:
    """Cuts a stream into events. Anything else, such as a warning, goes to `other`."""

    def __init__(self, on_event: Callable[[Event], None], other: Callable[[bytes], None]) -> None:
        self._on_event, self._other = on_event, other
        self._line = bytearray()

    def write(self, chunk: bytes) -> None:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            self._line += end
            self.flush()
        if len(self._line) < _LONGEST_LINE:
            self._line += rest

    def flush(self) -> None:
        """Take what has come so far as a whole line."""
        line, self._line = bytes(self._line), bytearray()
        if line and not self._handle(line):
            self._other(line + b"\n")

    def _handle(self, line: bytes) -> bool:
        # A warning with no line break of its own can stand before an event.
        start = found.start() if (found := _START_OF_OBJECT.search(line)) else len(line)
        warning = line[:start]
        try:
            # The standard parser, since it accepts the lone surrogates that JavaScript prints for cut text.
            event, _ = json.JSONDecoder(strict=False).raw_decode(line[start:].decode(errors="replace"))
            self._on_event(event)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):  # Not of the shape that it claims.
            return False
        if warning:
            self._other(warning + b"\n")
        return True


def table(value: object) -> Event:
    return value if isinstance(value, dict) else {}


def amount(value: object) -> float:
    """A count or a cost, or 0 if it is not a plausible one."""
    return value if isinstance(value, int | float) and 0 <= value < _LARGEST_AMOUNT else 0


def moment(epoch_seconds: object) -> datetime | None:
    try:
        return datetime.fromtimestamp(amount(epoch_seconds), UTC) if amount(epoch_seconds) else None
    except ValueError:  # Past the year 9999.
        return None


def text_of(value: object) -> str:
    """Text as it is, the text of a list of content blocks, and anything else as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, list) and any("text" in table(part) for part in value):
        return "\n".join(text_of(table(part).get("text")) for part in value)
    return "" if value is None else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
