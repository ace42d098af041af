"""Issues from the rows of a tracker's CSV export."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from wakeboard.errors import UserError
from wakeboard.transfer.issues import Issue, comment_by, github_key
from wakeboard.transfer.keywords import keyword, listed, ungrouped
from wakeboard.transfer.reading import Reading
from wakeboard.transfer.statuses import BLOCKED, CANCELLED, CLOSED, DOING, DONE, TODO, Statuses, usual_meaning
from wakeboard.transfer.trackers import ASANA, GITHUB, JIRA, LINEAR, TRELLO, Tracker

_PRIORITIES = {
    name: priority
    for priority, names in {
        2: "highest urgent blocker p0",
        1: "high critical",
        0: "medium normal major none nopriority",
        -1: "low minor",
        -2: "lowest trivial",
    }.items()
    for name in names.split()
}
# These become a field of the card. Every other column is kept in its metadata.
_CARRIED = ("key", "title", "body", "labels", "comments", "created_at", "started_at", "completed_at", "cancelled_at")
_SINGLE = ("key", "title", "body", "status", "category", "created_at", "completed_at")
_YES, _NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0")
# What people and programs write in a cell to say that it is empty.
_NOTHING = ("-", "\u2013", "\u2014", "n/a", "#n/a", "na", "null", "none", "nan")
_FREE_TEXT = ("title", "body", "labels", "comments")
# A spreadsheet keeps so many digits of a number, and writes zeros for the rest.
_SPREADSHEET_DIGITS = 15
_JIRA_COMMENT = re.compile(r"([^;\n]{0,30}\d:\d\d[^;\n]{0,15});([^;\n]*);(.*)", re.DOTALL)
_TRELLO_COLOR = re.compile(r"(?<=\S) \((green|yellow|orange|red|purple|blue|sky|lime|pink|black)(_light|_dark)?\)$")


class _Row:
    def __init__(self, line: int, cells: list[str], columns: dict[str, list[int]]) -> None:
        self.line, self._cells, self._columns = line, cells, columns

    def all(self, field: str) -> list[str]:
        """Jira repeats a column for each label, comment and link."""
        cells = [self._cells[place] for place in self._columns.get(field, ()) if place < len(self._cells)]
        return [cell for cell in cells if cell and (field in _FREE_TEXT or cell.lower() not in _NOTHING)]

    def one(self, field: str) -> str:
        return next(iter(self.all(field)), "")

    def ids(self, field: str) -> list[str]:
        """Undoes what a spreadsheet does to an id that looks like a number, where that can be done."""
        ids = []
        for cell in self.all(field):
            if number := re.fullmatch(r"(\d)(?:[.,](\d+))?[eE]\+(\d{1,3})", cell):
                cell = self._spelled_out(cell, number[1] + (number[2] or ""), int(number[3]) + 1)
            elif number := re.fullmatch(r"(\d+)[.,]00?", cell):
                cell = number[1]
            elif field not in ("blocked_by", "blocks"):  # In those, a comma may separate two ids.
                cell = ungrouped(cell)
            ids.append(unicodedata.normalize("NFC", cell))
        return ids

    def _spelled_out(self, cell: str, digits: str, length: int) -> str:
        """1.201E+03 still shows every digit of its id, and 1.2E+15 does not."""
        if length > min(len(digits), _SPREADSHEET_DIGITS) or digits[length:].strip("0"):
            raise UserError(f"Line {self.line}: A spreadsheet rounded the id {cell!r}. Import the original export.")
        return digits[:length]

    def is_set(self, field: str) -> bool:
        for cell in self.all(field):
            if cell.lower() not in _YES + _NO:
                raise UserError(f"Line {self.line}: {cell[:40]!r} does not say if it is {field}. Use true or false.")
        return any(cell.lower() in _YES for cell in self.all(field))


def read_issues(
    tracker: Tracker, header_line: int, header: list[str], rows: Iterable[tuple[int, list[str]]], reading: Reading
) -> Iterator[Issue]:
    words = [keyword(cell) for cell in header]
    columns = tracker.columns(words)
    for field in _SINGLE:
        if field in columns and words.count(words[columns[field][0]]) > 1:
            raise UserError(f"Line {header_line}: Two columns are named {header[columns[field][0]]!r}. Rename one.")
    if not columns.keys() & {"status", "category", "completed_at", "resolution"}:
        raise UserError(
            f"Line {header_line}: No column says which are finished. Export the status from {tracker.name}."
        )
    if tracker is GITHUB and "comments" in columns:  # There it is a count.
        columns["comments"] = [place for place in columns["comments"] if words[place] != "comments"]
    carried = {
        place for field in _CARRIED for place in columns.get(field, [])[: 1 if field in _SINGLE else len(header)]
    }
    for line, cells in rows:
        if tracker is LINEAR:  # It guards spreadsheets from formulas with an apostrophe.
            cells = [re.sub(r"^'(?=[-+=@<>])", "", cell) for cell in cells]
        kept = defaultdict(list)
        for place, cell in enumerate(cells):
            if cell and place not in carried:
                kept[header[place]].append(cell)
        row = _Row(line, cells, columns)
        issue = _issue(tracker, row, reading, has_keys=bool(columns.keys() & {"key", "url"}))
        issue.kept = {name: values if len(values) > 1 else values[0] for name, values in kept.items()}
        yield issue


def _issue(tracker: Tracker, row: _Row, reading: Reading, *, has_keys: bool) -> Issue:
    title, key = row.one("title"), next(iter(row.ids("key")), "")
    aliases, parent = row.ids("alias"), next(iter(row.ids("parent")), None)
    if tracker is GITHUB:
        key = unicodedata.normalize("NFKC", key)
        if key and not key.removeprefix("#").isdecimal():
            raise UserError(f"Line {row.line}: {key[:40]!r} is not an issue's number. Correct it, or delete the row.")
        aliases = [key, f"#{key}", row.one("url")]
        key = github_key(key, row.one("url"))
    elif tracker is ASANA:
        aliases = [title]
        if not title and row.one("created_at"):  # Asana keeps tasks that were never named.
            title = "Untitled"
    if not title:
        raise UserError(f"Line {row.line}: The row has no title. Give it one, or delete the row.")
    is_draft = tracker is GITHUB and row.one("status")  # A project's draft has neither a number nor a URL.
    if not key and has_keys and not is_draft:
        raise UserError(f"Line {row.line}: The row has no id. Give it one, or delete the row.")
    labels = [label for cell in row.all("labels") for label in listed(cell)]
    assignee = row.one("assignee")
    times = {field: row.one(field) for field in ("created_at", "started_at")}
    return Issue(
        tracker=tracker.name,
        line=row.line,
        key=key or unicodedata.normalize("NFC", title),
        local_key=tracker is GITHUB and "#" not in key,
        aliases=[alias for alias in aliases if alias],
        title=title,
        body=row.one("body"),
        status=_status(tracker, row, reading.statuses),
        assignee=next(iter(listed(assignee)), None),
        priority=_priority(row.one("priority"), reading),
        labels=[_TRELLO_COLOR.sub("", label) for label in labels] if tracker is TRELLO else labels,
        parent=parent,
        blocked_by=row.ids("blocked_by"),
        blocks=row.ids("blocks"),
        comments=[_comment(tracker, cell) for cell in row.all("comments")],
        times=times | {"completed_at": row.one("cancelled_at") or row.one("completed_at")},
    )


def _status(tracker: Tracker, row: _Row, statuses: Statuses) -> str:
    name = row.one("status") or row.one("category")
    mapped = statuses.mapped(name)
    status = _status_in_list(tracker, row, name, mapped) if tracker.has_lists else mapped or _workflow_status(row, name)
    return status or statuses.unclear(row.line, name)


def _status_in_list(tracker: Tracker, row: _Row, name: str, mapped: str | None) -> str | None:
    meaning = mapped or usual_meaning(name)
    if row.one("completed_at") or row.is_set("complete"):
        return CANCELLED if meaning == CANCELLED else DONE
    if row.is_set("archived"):
        return DONE if meaning == DONE else CANCELLED
    if tracker is ASANA and not mapped:
        # Asana says that the task is open, whatever its section is called. Only "Done" and the like contradict that.
        return None if meaning in CLOSED else meaning or TODO
    return meaning if name else TODO


def _workflow_status(row: _Row, name: str) -> str | None:
    """A team names its statuses as it likes, so what the tracker says about them comes first."""
    meaning, category = usual_meaning(name), usual_meaning(row.one("category"))
    resolution = "" if keyword(row.one("resolution")) in ("unresolved", "reopened") else row.one("resolution")
    finished = CANCELLED if CANCELLED in (meaning, usual_meaning(resolution)) else DONE
    if row.one("cancelled_at"):
        return CANCELLED
    if category in CLOSED or (not category and meaning in CLOSED):
        return finished
    if category:
        return (
            meaning if meaning == BLOCKED or (meaning == DOING and keyword(row.one("category")) == "open") else category
        )
    if not meaning and (resolution or row.one("completed_at")):
        return finished
    if row.one("archived").lower() not in ("", *_NO):
        return CANCELLED
    if meaning:
        return meaning
    if row.one("started_at"):
        return DOING
    return None if name else TODO


def _priority(name: str, reading: Reading) -> int:
    """Trackers count in either direction, so a number is not guessed at."""
    if name and keyword(name) not in _PRIORITIES:
        reading.unknown_priorities[name[:40]] += 1
    return _PRIORITIES.get(keyword(name), 0)


def _comment(tracker: Tracker, cell: str) -> str:
    if tracker is JIRA and (parts := _JIRA_COMMENT.fullmatch(cell)):
        return comment_by(tracker.name, parts[2], parts[1], parts[3])
    return comment_by(tracker.name, None, None, cell)
