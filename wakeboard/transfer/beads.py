"""Issues from the JSON Lines that `bd export` writes: an issue a line, with its dependencies and comments."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec

from wakeboard.errors import UserError
from wakeboard.transfer.dates import Dates
from wakeboard.transfer.issues import Issue, comment_by
from wakeboard.transfer.keywords import keyword, respelled
from wakeboard.transfer.reading import Reading
from wakeboard.transfer.statuses import BLOCKED, CLOSED, DOING, DONE, TODO

_TRACKER = "Beads"
# Any other status, such as deferred or a project's own, is not ready to be worked on.
_STATUSES = {"open": TODO, "inprogress": DOING, "hooked": DOING, "closed": DONE}
# Beads stores these as issues, but never offers them as work.
_BOOKKEEPING = ("mergerequest", "gate", "molecule", "message", "agent", "role", "rig")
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
    issue_type: str | None = None
    ephemeral: bool | None = None
    is_template: bool | None = None
    pinned: bool | None = None
    defer_until: str | None = None
    created_at: str | None = None
    started_at: str | None = None
    closed_at: str | None = None
    close_reason: str | None = None
    labels: list[str] | None = None
    dependencies: list[_Dependency] | None = None
    comments: list[_Comment] | None = None


def read_issues(objects: Iterable[tuple[int, dict[str, Any]]], reading: Reading) -> Iterator[Issue]:
    for line, written in objects:
        if "_schema" in written:
            continue
        # An export also holds memories, and markers of deleted issues.
        fields = respelled(written, _Issue.__struct_fields__)
        if keyword(str(fields.get("_type", "issue"))) != "issue" or keyword(str(fields.get("status"))) == "tombstone":
            reading.skipped += 1
            continue
        try:
            issue = msgspec.convert(fields, _Issue, strict=False)
        except msgspec.ValidationError as error:
            raise UserError(f"Line {line}: This is not a Beads issue: {error}.") from None
        if issue.ephemeral or issue.is_template or keyword(issue.issue_type or "") in _BOOKKEEPING:
            reading.skipped += 1
        else:
            yield _issue(line, issue, {name: fields[name] for name in _KEPT.split() if fields.get(name)}, reading)


def _issue(line: int, issue: _Issue, kept: dict[str, Any], reading: Reading) -> Issue:
    dependencies = issue.dependencies or []
    if dependencies:
        kept["dependencies"] = msgspec.to_builtins(dependencies)
    sections = {"Design": issue.design, "Acceptance criteria": issue.acceptance_criteria, "Notes": issue.notes}
    parts = [issue.description, *(f"## {heading}\n\n{text}" for heading, text in sections.items() if text)]
    name = issue.status or "open"
    mapped = reading.statuses.mapped(name)
    status = mapped or _STATUSES.get(keyword(name), BLOCKED)
    until = Dates(reading.date_order).read(line, issue.defer_until or "")
    deferred = (keyword(name) == "deferred" and not mapped) or (until is not None and until > datetime.now(UTC))
    parked_because = None
    if status not in CLOSED and deferred:
        parked_because = f"It was deferred in Beads{f' until {until:%Y-%m-%d}' if until else ''}."
    elif status not in CLOSED and (issue.pinned or (keyword(name) == "pinned" and not mapped)):
        parked_because = "It was pinned in Beads, which keeps an issue out of ready work."
    times = {"created_at": issue.created_at, "started_at": issue.started_at, "completed_at": issue.closed_at}
    return Issue(
        tracker=_TRACKER,
        line=line,
        key=issue.id,
        title=issue.title,
        body="\n\n".join(part for part in parts if part),
        note=issue.close_reason or "",
        status=BLOCKED if parked_because else status,
        parked_because=parked_because,
        deferred=deferred,
        assignee=issue.assignee,
        priority=_USUAL_PRIORITY - issue.priority,
        labels=issue.labels or [],
        blocked_by=[link.depends_on_id for link in dependencies if keyword(link.type) in _BLOCKING],
        parent=next((link.depends_on_id for link in dependencies if keyword(link.type) == "parentchild"), None),
        comments=[comment_by(_TRACKER, each.author, each.created_at, each.text) for each in issue.comments or ()],
        times={field: text or "" for field, text in times.items()},
        kept=kept,
    )
