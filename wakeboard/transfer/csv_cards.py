"""Cards from a CSV file, as a spreadsheet saves it."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from wakeboard.errors import UserError
from wakeboard.transfer.keywords import keyword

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
_STATUSES = {
    "TODO": ("todo", "open", "backlog", "new", "notstarted"),
    "DOING": ("doing", "inprogress"),
    "BLOCKED": ("blocked",),
    "DONE": ("done", "closed", "complete", "completed", "resolved"),
}
_PRIORITIES = {"lowest": -2, "low": -1, "medium": 0, "normal": 0, "high": 1, "highest": 2, "urgent": 2}
_SEPARATORS = ",;\t|"
# How many lines are searched for the header.
_HEAD = 30
_OR_JSON = "If the file is JSON Lines, it must begin with its first object."
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,10})(?:[.,]00?)?")


def read_cards(lines: Iterator[str], prefix: str = "") -> Iterator[tuple[int, dict[str, Any]]]:
    head = list(islice(lines, _HEAD))
    separator, header_line, header = _find_header(head)
    columns = _columns(header)
    others = _other_columns(header_line, header, columns)
    reader = csv.reader(chain(head[header_line:], lines), delimiter=separator, strict=True, skipinitialspace=True)
    line = header_line + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and row != header:
                yield line, _card(cells, columns, others, prefix)
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"Line {line}: This is not CSV: {error}. Look for a stray or a missing quote.") from None
    except _BadCell as error:
        raise UserError(f"Line {line}: {error}") from None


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
                if "title" in (columns := _columns(row)):
                    candidates.append(((len(columns), -reader.line_num, len(row)), (separator, reader.line_num, row)))
    if not candidates:
        raise UserError(f"None of the first {_HEAD} lines is a header with a `title` column. Add one. {_OR_JSON}")
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _other_columns(line: int, header: list[str], columns: dict[str, int]) -> dict[int, str]:
    words = [word for cell in header if (word := keyword(cell))]
    if twice := next((cell for cell in header if words.count(keyword(cell)) > 1), None):
        raise UserError(f"Line {line}: Two columns are named {twice.strip()!r}. Merge them, or rename one.")
    return {place: cell.strip() for place, cell in enumerate(header) if cell.strip() and place not in columns.values()}


def _card(cells: list[str], columns: dict[str, int], others: dict[int, str], prefix: str) -> dict[str, Any]:
    filled = {place: cell for place, cell in enumerate(cells) if cell}
    card: dict[str, Any] = {field: filled.pop(place) for field, place in columns.items() if place in filled}
    card["metadata"] = {name: filled.pop(place) for place, name in others.items() if place in filled}
    if filled:
        stray = f"Column {min(filled) + 1} holds {filled[min(filled)][:40]!r} and has no heading."
        raise _BadCell(f"{stray} Give it one, or put quotes around a cell that holds the separator.")
    if "title" not in card:
        raise _BadCell("The row has no title. Give it one, or delete the row.")
    card["key"] = _key(card.get("key", card["title"]), prefix)
    if "parent" in card:
        card["parent"] = _link(card["parent"], prefix)
    card["blocked_by"] = [_link(key, prefix) for key in _listed(card.get("blocked_by", ""))]
    card["labels"] = _listed(card.get("labels", ""))
    card["status"] = _status(card.get("status", "todo"))
    card["priority"] = _priority(card.get("priority", "0"))
    return card


def _key(text: str, prefix: str) -> str:
    """Normalizes accents. Otherwise the same file, saved on another computer, could add its cards again."""
    return unicodedata.normalize("NFC", prefix + text)


def _link(key: str, prefix: str) -> str:
    return key if key.startswith("crd_") else _key(key, prefix)


def _listed(cell: str) -> list[str]:
    return [part.strip() for part in re.split("[,;\n]", cell) if part.strip()]


def _status(cell: str) -> str:
    word = keyword(cell)
    for status, words in _STATUSES.items():
        if word in words:
            return status
    raise _BadCell(f"{cell[:40]!r} is not a status. Use todo, doing, blocked or done.")


def _priority(cell: str) -> int:
    if number := _WHOLE_NUMBER.fullmatch(cell.replace("\u2212", "-")):
        return int(number[1])
    if keyword(cell) in _PRIORITIES:
        return _PRIORITIES[keyword(cell)]
    raise _BadCell(f"{cell[:40]!r} is not a priority. Use low, medium, high or a whole number: higher starts first.")
