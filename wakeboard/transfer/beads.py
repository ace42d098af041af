"""Cards from the JSON Lines that `bd export` writes: an issue a line, with its dependencies and comments."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Any

import msgspec

from wakeboard.errors import UserError
from wakeboard.transfer.keywords import keyword

# The server's limits. Beads allows more, so longer text is carried over in pieces.
_TITLE = 200
_PROSE = 20_000
# Any other status, such as deferred or a project's own, is not ready to be worked on.
_STATUSES = {"open": "TODO", "inprogress": "DOING", "hooked": "DOING", "closed": "DONE"}
_BLOCKING = ("blocks", "conditionalblocks", "waitsfor")
# From 0, the most urgent, to 4.
_USUAL_PRIORITY = 2
_KEPT = "id status issue_type assignee owner created_by external_ref estimated_minutes due_at defer_until metadata"


class _Dependency(msgspec.Struct):
    depends_on_id: str
    type: str


class _Comment(msgspec.Struct):
    text: str
    author: str | None = None
    created_at: str | None = None


class _Issue(msgspec.Struct):
    id: str
    title: str
    description: str | None = None
    design: str | None = None
    acceptance_criteria: str | None = None
    notes: str | None = None
    status: str | None = None
    priority: Annotated[int, msgspec.Meta(ge=0, le=4)] = _USUAL_PRIORITY
    assignee: str | None = None
    created_at: datetime | None = None
    started_at: datetime | None = None
    closed_at: datetime | None = None
    close_reason: str | None = None
    labels: list[str] | None = None
    dependencies: list[_Dependency] | None = None
    comments: list[_Comment] | None = None


def read_object(line: int, text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, RecursionError) as error:
        raise UserError(f"Line {line}: This is not a JSON object on one line: {error}.") from None


def read_cards(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in lines:
        fields = read_object(line, text)
        # An export also holds memories, and markers of deleted issues.
        if fields.get("_type", "issue") != "issue" or "_schema" in fields or fields.get("status") == "tombstone":
            continue
        try:
            issue = msgspec.convert(fields, _Issue, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"Line {line}: This is not a Beads issue: {error}.") from None
        yield line, _card(issue, {name: fields[name] for name in _KEPT.split() if fields.get(name)})


def _card(issue: _Issue, kept: dict[str, Any]) -> dict[str, Any]:
    dependencies = issue.dependencies or []
    if dependencies:
        kept["dependencies"] = msgspec.to_builtins(dependencies)
    is_long = len(issue.title) > _TITLE
    sections = {"Design": issue.design, "Acceptance criteria": issue.acceptance_criteria, "Notes": issue.notes}
    parts = [is_long and issue.title, issue.description]
    parts += [f"## {heading}\n\n{text}" for heading, text in sections.items() if text]
    body, *more_body = _pieces("\n\n".join(part for part in parts if part))
    note, *more_note = _pieces(issue.close_reason or "")
    said = [
        f"{comment.author or 'Someone'} wrote in Beads{f' at {comment.created_at}' * bool(comment.created_at)}:"
        f"\n\n{comment.text}"
        for comment in issue.comments or ()
    ]
    comments = [*more_body, *more_note, *(piece for text in said for piece in _pieces(text))]
    return {
        "key": issue.id,
        "title": issue.title[: _TITLE - 1] + "\u2026" if is_long else issue.title,
        "body": body,
        "note": note,
        "status": _STATUSES.get(keyword(issue.status or "open"), "BLOCKED"),
        "assignee": issue.assignee,
        "priority": _USUAL_PRIORITY - issue.priority,
        "labels": issue.labels or [],
        "blocked_by": [link.depends_on_id for link in dependencies if keyword(link.type) in _BLOCKING],
        "parent": next((link.depends_on_id for link in dependencies if keyword(link.type) == "parentchild"), None),
        "metadata": {"beads": kept},
        "comments": [comment for comment in comments if comment.strip()],
        "created_at": issue.created_at,
        "started_at": issue.started_at,
        "completed_at": issue.closed_at,
        "foreign": True,
    }


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PROSE] for start in range(0, len(text) or 1, _PROSE)]
