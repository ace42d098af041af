"""Cards from a CSV file, as a spreadsheet saves it or a tracker exports it."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from wakeboard.errors import UserError
from wakeboard.transfer import tracker_csv
from wakeboard.transfer.issue_links import IssueLinks
from wakeboard.transfer.issues import as_cards
from wakeboard.transfer.keywords import keyword, listed, spaced
from wakeboard.transfer.reading import Reading
from wakeboard.transfer.statuses import status_fields, usual_meaning
from wakeboard.transfer.trackers import find_tracker

_HEADINGS = {
    "key": ("key", "id", "issue key"),
    "title": ("title", "summary", "name", "task"),
    "body": ("body", "brief", "description"),
    "note": ("note",),
    "status": ("status", "state"),
    "assignee": ("assignee", "assigned to", "agent"),
    "priority": ("priority",),
    "labels": ("labels", "label", "tags"),
    "blocked_by": ("blocked by", "blockers", "depends on", "dependencies"),
    "parent": ("parent", "parent key", "parent id"),
}
_PRIORITIES = {"lowest": -2, "low": -1, "medium": 0, "normal": 0, "high": 1, "highest": 2, "urgent": 2}
_SEPARATORS = ",;\t|"
# How many lines are searched for the header.
_HEAD = 30
_OR_JSON = "If the file is JSON Lines, it must begin with its first object."
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,10})(?:[.,]00?)?")
# A tracker's description can be longer than the csv module's default allows. No longer cell would fit in a record.
_LONGEST_CELL = 1_000_000


def read_cards(lines: Iterator[str], reading: Reading) -> Iterator[tuple[int, dict[str, Any]]]:
    csv.field_size_limit(_LONGEST_CELL)
    head = list(islice(lines, _HEAD))
    separator, header_line, header = _find_header(head)
    header = [cell.strip() for cell in header]
    rows = _rows(chain(head[header_line:], lines), separator, header_line, header)
    if tracker := find_tracker([keyword(cell) for cell in header]):
        yield from as_cards(tracker_csv.read_issues(tracker, header_line, header, rows, reading), reading, IssueLinks())
        return
    columns = _columns(header)
    others = _other_columns(header_line, header, columns)
    for line, cells in rows:
        try:
            yield line, _card(line, cells, columns, others, reading)
        except _BadCell as error:
            raise UserError(f"Line {line}: {error}") from None
    reading.statuses.require_all_clear()


def _rows(lines: Iterator[str], separator: str, header_line: int, header: list[str]) -> Iterator[tuple[int, list[str]]]:
    """Each row below the header with its first line, without empty rows and repeats of the header."""
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    line = header_line + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            for place, cell in enumerate(cells):
                if cell and (place >= len(header) or not header[place]):
                    raise UserError(
                        f"Line {line}: Column {place + 1} holds {cell[:40]!r} and has no heading. "
                        "Give it one, or put quotes around a cell that holds the separator."
                    )
            if any(cells) and cells != header:
                yield line, cells
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"Line {line}: This is not CSV: {error}. Look for a stray or a missing quote.") from None


class _BadCell(Exception):
    pass


def _columns(row: list[str]) -> dict[str, int]:
    """Where each field is, if this row is the header."""
    words = [keyword(cell) for cell in row]
    columns = {}
    for field, headings in _HEADINGS.items():
        if present := [word for word in map(keyword, headings) if word in words]:
            columns[field] = words.index(present[0])
    return columns


def _find_header(head: list[str]) -> tuple[str, int, list[str]]:
    """The separator, and the line and cells of the first row that names the most fields."""
    candidates = []
    for separator in _SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        with suppress(csv.Error):
            for row in reader:
                words = [keyword(cell) for cell in row]
                tracker = find_tracker(words)
                if "title" in (columns := tracker.columns(words) if tracker else _columns(row)):
                    candidates.append(((len(columns), -reader.line_num, len(row)), (separator, reader.line_num, row)))
                elif not candidates and (tracker := find_tracker(words, needs_title=False)):
                    # Otherwise a later row with a cell such as "Task" would be taken for the header.
                    raise UserError(f"Line {reader.line_num}: This {tracker.name} header has no column of titles.")
    if not candidates:
        raise UserError(f"None of the first {_HEAD} lines is a header with a `title` column. Add one. {_OR_JSON}")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _other_columns(line: int, header: list[str], columns: dict[str, int]) -> dict[int, str]:
    words = [word for cell in header if (word := keyword(cell))]
    if twice := next((cell for cell in header if words.count(keyword(cell)) > 1), None):
        raise UserError(f"Line {line}: Two columns are named {twice.strip()!r}. Merge them, or rename one.")
    return {place: cell.strip() for place, cell in enumerate(header) if cell.strip() and place not in columns.values()}


def _card(
    line: int, cells: list[str], columns: dict[str, int], others: dict[int, str], reading: Reading
) -> dict[str, Any]:
    prefix = reading.prefix
    filled = {place: cell for place, cell in enumerate(cells) if cell}
    card: dict[str, Any] = {field: filled.pop(place) for field, place in columns.items() if place in filled}
    card["metadata"] = {name: filled.pop(place) for place, name in others.items() if place in filled}
    if "title" not in card:
        raise _BadCell("The row has no title. Give it one, or delete the row.")
    card["key"] = _key(card.get("key", card["title"]), prefix)
    if "parent" in card:
        card["parent"] = _link(card["parent"], prefix)
    card["blocked_by"] = [_link(key, prefix) for key in listed(card.get("blocked_by", ""))]
    card["labels"] = [spaced(label) for label in listed(card.get("labels", ""))]
    name = card.get("status", "todo")
    card |= status_fields(reading.statuses.mapped(name) or usual_meaning(name) or reading.statuses.unclear(line, name))
    card["priority"] = _priority(card.get("priority", "0"))
    return card


def _key(text: str, prefix: str) -> str:
    """Normalizes accents. Otherwise the same file, saved on another computer, could add its cards again."""
    return unicodedata.normalize("NFC", prefix + text)


def _link(key: str, prefix: str) -> str:
    return key if key.startswith("crd_") else _key(key, prefix)


def _priority(cell: str) -> int:
    if number := _WHOLE_NUMBER.fullmatch(cell.replace("\u2212", "-")):
        return int(number[1])
    if keyword(cell) in _PRIORITIES:
        return _PRIORITIES[keyword(cell)]
    raise _BadCell(f"{cell[:40]!r} is not a priority. Use low, medium, high or a whole number: higher starts first.")
