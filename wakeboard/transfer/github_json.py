"""Issues from the JSON that `gh issue list --json` prints."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from wakeboard.errors import UserError
from wakeboard.transfer.issues import Issue, comment_by, github_key
from wakeboard.transfer.keywords import respelled
from wakeboard.transfer.reading import Reading
from wakeboard.transfer.statuses import CANCELLED, DONE, usual_meaning

_TRACKER = "GitHub"
_CARRIED = ("title", "body", "labels", "comments", "createdAt", "closedAt")


class _Named(msgspec.Struct):
    name: str | None = None
    login: str | None = None


class _Comment(msgspec.Struct, rename="camel"):
    body: str
    author: _Named | None = None
    created_at: str | None = None


class _Link(msgspec.Struct):
    number: int
    url: str = ""


class _Links(msgspec.Struct):
    nodes: list[_Link]


class _Issue(msgspec.Struct, rename="camel"):
    number: int
    title: str
    state: str
    state_reason: str | None = None
    url: str | None = None
    body: str | None = None
    labels: list[_Named | str] | None = None
    assignees: list[_Named] | None = None
    # GitHub's REST API gives only a count.
    comments: list[_Comment] | int | None = None
    created_at: str | None = None
    closed_at: str | None = None
    parent: _Link | None = None
    blocked_by: _Links | list[_Link] | None = None
    blocking: _Links | list[_Link] | None = None


def read_issues(objects: Iterable[tuple[int, dict[str, Any]]], reading: Reading) -> Iterator[Issue]:
    names = [field.encode_name for field in msgspec.structs.fields(_Issue)]
    for line, written in objects:
        fields = respelled(written, names)
        try:
            issue = msgspec.convert(fields, _Issue, strict=False)
        except msgspec.ValidationError as error:
            needed = "Give `gh issue list --json` at least number,title,state."
            raise UserError(f"Line {line}: This is not a GitHub issue: {error}. {needed}") from None
        status = reading.statuses.mapped(issue.state) or usual_meaning(issue.state)
        if status == DONE and usual_meaning(issue.state_reason or "") == CANCELLED:
            status = CANCELLED
        key = github_key(str(issue.number), issue.url or "")
        yield Issue(
            tracker=_TRACKER,
            line=line,
            key=key,
            local_key="#" not in key,
            aliases=[str(issue.number)],
            title=issue.title,
            body=issue.body or "",
            status=status or reading.statuses.unclear(line, issue.state),
            assignee=issue.assignees[0].login if issue.assignees else None,
            labels=[label if isinstance(label, str) else label.name or "" for label in issue.labels or ()],
            parent=next(iter(_keys(issue, [issue.parent] if issue.parent else [])), None),
            blocked_by=_keys(issue, issue.blocked_by),
            blocks=_keys(issue, issue.blocking),
            comments=[
                comment_by(_TRACKER, each.author.login if each.author else None, each.created_at, each.body)
                for each in (issue.comments if isinstance(issue.comments, list) else ())
            ],
            times={"created_at": issue.created_at or "", "completed_at": issue.closed_at or ""},
            kept={name: value for name, value in fields.items() if value and name not in _CARRIED},
        )


def _keys(issue: _Issue, links: _Links | list[_Link] | None) -> list[str]:
    """In the form of the issue's own key, which names the repository only if the file has URLs."""
    found = links.nodes if isinstance(links, _Links) else links or []
    return [github_key(str(link.number), link.url if issue.url else "") for link in found]
