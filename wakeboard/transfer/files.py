"""Detects an import file's format, and reads it as records."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from wakeboard.errors import UserError
from wakeboard.transfer import beads, csv_cards, github_json
from wakeboard.transfer.issue_links import IssueLinks
from wakeboard.transfer.issues import as_cards
from wakeboard.transfer.keywords import keyword
from wakeboard.transfer.reading import Reading

# A record's first line number, and its JSON.
Record = tuple[int, str]


def read_records(file: Iterable[str], reading: Reading | None = None) -> Iterator[Record]:
    try:
        yield from _read(iter(file), reading or Reading())
    except UnicodeDecodeError:
        raise UserError("The file is not UTF-8 text. In a spreadsheet, save it as CSV UTF-8.") from None


def _read(file: Iterator[str], reading: Reading) -> Iterator[Record]:
    start, first = next(((number, line) for number, line in enumerate(file, 1) if line.strip()), (0, ""))
    if not first:
        raise UserError("The file is empty.")
    lines = chain(["\n"] * (start - 1), [first], file)
    if re.match(r"\s*\[\s*(\{|\]?\s*$)", first):
        yield from _encoded(as_cards(github_json.read_issues(_array("".join(lines)), reading), reading, IssueLinks()))
        return
    if not first.lstrip().startswith("{"):
        yield from _encoded(csv_cards.read_cards(lines, reading))
        return
    numbered = ((number, line.strip()) for number, line in enumerate(lines, 1) if not line.isspace())
    objects = ((number, _object(number, line)) for number, line in numbered)
    members = set(map(keyword, _object(start, first)))
    if "number" in members:
        yield from _encoded(as_cards(github_json.read_issues(objects, reading), reading, IssueLinks()))
    elif members & {"title", "type", "id", "schema"}:
        yield from _encoded(as_cards(beads.read_issues(objects, reading), reading, IssueLinks(children_wait=True)))
    elif reading.prefix:
        raise UserError("--prefix is for CSV files and other trackers' exports.")
    else:
        yield from numbered


def _object(line: int, text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise UserError(f"Line {line}: This is not a JSON object on one line: {error}.") from None


def _array(text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """`gh` prints all its issues on one line, so each one's place in the array stands for its line."""
    try:
        objects = msgspec.json.decode(text, type=list[dict[str, Any]])
    except (ValueError, RecursionError) as error:
        raise UserError(f"The file is not a JSON array of issues: {error}.") from None
    if objects and "number" not in map(keyword, objects[0]):
        raise UserError(
            "The file is one JSON array, and its first issue has no `number`. From GitHub, give `gh issue list --json` "
            "at least number,title,state. From Beads, use `bd export`, which writes one object a line."
        )
    return enumerate(objects, 1)


def _encoded(cards: Iterator[tuple[int, dict[str, Any]]]) -> Iterator[Record]:
    return ((line, msgspec.json.encode({"new_card": card}).decode()) for line, card in cards)
