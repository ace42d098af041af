"""Mistakes in a team file, and the lines on which they stand."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from wakeboard.errors import UserError
from wakeboard.team.fields import fold, fold_key

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class Mistake:
    place: Place  # Such as ("agents", 1, "roster", 0).
    message: str


class TeamFileError(UserError):
    """Every mistake found, one to a line, as `FILE:LINE: message`."""


@dataclass(frozen=True)
class Source:
    name: str = "team"
    text: str = ""
    # Absolute, with links left as they are. None for a team that was not read from a file.
    path: Path | None = None
    read_at: datetime = field(default_factory=lambda: datetime.now(UTC), compare=False)

    def error(self, mistakes: Iterable[Mistake]) -> TeamFileError:
        placed = sorted((self.line_of(mistake.place), mistake.message) for mistake in mistakes)
        return TeamFileError("\n".join(f"{self.name}:{line}: {message}" for line, message in placed))

    def line_of(self, place: Place) -> int:
        """The line of `place` or, if the file lacks it, of the nearest table around it."""
        place = tuple(fold_key(step) if isinstance(step, str) else step for step in place)
        while place and place not in self._lines:
            place = place[:-1]
        return self._lines.get(place, 1)

    @cached_property
    def _lines(self) -> dict[Place, int]:
        """tomllib keeps no positions, so each statement is parsed again by itself to learn what it defines."""
        lines: dict[Place, int] = {}
        last_index: dict[Place, int] = {}
        table: Place = ()
        for number, text, value in _statements(self.text):
            if not text.lstrip().startswith("["):
                position = 0
                for place, word in _walk(table, value):
                    # Within a statement of several lines, keys and strings come in the order in which they are written.
                    found = re.compile(rf"(?<!\w){re.escape(word)}(?!\w)").search(text, position) if word else None
                    position = found.start() if found else position
                    lines.setdefault(place, number + text.count("\n", 0, position))
                    position = found.end() if found else position
                continue
            table = ()
            while isinstance(value, dict) and value:
                key, value = value.popitem()
                table += (fold_key(key),)
                lines.setdefault(table, number)
                if isinstance(value, list):
                    last_index[table] = last_index.get(table, -1) + 1
                if table in last_index:
                    table += (last_index[table],)
                    lines.setdefault(table, number)
        return lines


def _statements(text: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """Each header or assignment of a valid document, with its first line's number."""
    pending: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        pending.append(line)
        if len(pending) > 1 and not re.search(r"[\]}]|'''|\"\"\"", line):
            continue
        statement = "\n".join(pending)
        try:
            value = tomllib.loads(statement)
        except tomllib.TOMLDecodeError:
            continue
        yield number - len(pending) + 1, statement, value
        pending = []


def _walk(place: Place, value: Any) -> Iterator[tuple[Place, str]]:
    """Each place within `value`, with a word by which to find it in the text."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield (*place, fold_key(key)), key
            yield from _walk((*place, fold_key(key)), item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            first_key = next(iter(item), "") if isinstance(item, dict) else None
            if first_key is None:
                yield (*place, index), item if isinstance(item, str) and fold(item) else ""
                yield from _walk((*place, index), item)
                continue
            for inner, word in _walk((*place, index), item):
                yield inner, word
                yield (*place, index), ""
