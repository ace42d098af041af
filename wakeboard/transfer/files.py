"""Detects an import file's format, and reads it as records."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from wakeboard.errors import UserError
from wakeboard.transfer import beads, csv_cards

# A record's first line number, and its JSON.
Record = tuple[int, str]


def read_records(file: Iterable[str], prefix: str = "") -> Iterator[Record]:
    """`prefix` goes before each key of a CSV file."""
    try:
        yield from _read(iter(file), prefix)
    except UnicodeDecodeError:
        raise UserError("The file is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.") from None


def _read(file: Iterator[str], prefix: str) -> Iterator[Record]:
    start, first = next(((number, line) for number, line in enumerate(file, 1) if line.strip()), (0, ""))
    if not first:
        raise UserError("The file is empty.")
    lines = chain(["\n"] * (start - 1), [first], file)
    if first.lstrip().startswith("[{") or first.strip() == "[":
        raise UserError("The file is one JSON array. Give it one object a line, as `bd export` does.")
    if not first.lstrip().startswith("{"):
        yield from _encoded(csv_cards.read_cards(lines, prefix))
        return
    if prefix:
        raise UserError("--prefix is for CSV files.")
    numbered = ((number, line.strip()) for number, line in enumerate(lines, 1) if not line.isspace())
    members = beads.read_object(start, first)
    if "title" in members or "_type" in members or "id" in members or "_schema" in members:
        yield from _encoded(beads.read_cards(numbered))
    else:
        yield from numbered


def _encoded(cards: Iterator[tuple[int, dict[str, Any]]]) -> Iterator[Record]:
    return ((line, msgspec.json.encode({"new_card": card}).decode()) for line, card in cards)
