"""The columns of each tracker's CSV export."""

from collections.abc import Mapping
from dataclasses import dataclass

from wakeboard.transfer.keywords import keyword


@dataclass(frozen=True)
class Tracker:
    name: str
    # A header is this tracker's if it has a title column and all the headings of one of these.
    signatures: tuple[str, ...]
    # The headings of each field, best first.
    headings: Mapping[str, str]
    # Its "status" is only where a task sits, so being completed or archived counts for more.
    has_lists: bool = False

    def columns(self, words: list[str]) -> dict[str, list[int]]:
        """Where each field is. `words` are the keywords of a header."""
        columns = {}
        for field, headings in {**_COMMON, **self.headings}.items():
            if places := [place for name in _words(headings) for place, word in enumerate(words) if word == name]:
                columns[field] = places
        return columns


_COMMON = {
    "title": "title",
    "body": "description, body",
    "status": "status, state",
    "assignee": "assignee",
    "priority": "priority",
    "labels": "labels, label, tags",
    "parent": "parent",
    "blocked_by": "blocked by, blockers, depends on",
    "blocks": "blocking, blocks",
    "comments": "comment, comments",
    "created_at": "created, created at, created date",
}
JIRA = Tracker(
    "Jira",
    ("issue key, issue id", "issue key, issue type", "issue key, status category", "issue key, resolution"),
    {
        "key": "issue key",
        "alias": "issue id",
        "title": "summary",
        "category": "status category",
        "resolution": "resolution",
        "parent": "parent key, parent, parent id, custom field (epic link), epic link",
        "blocked_by": "inward issue link (blocks), inward issue link (blocker), blocked by, blockers, depends on",
        "blocks": "outward issue link (blocks), outward issue link (blocker)",
        "completed_at": "resolved",
    },
)
LINEAR = Tracker(
    "Linear",
    ("id, team, canceled", "id, team, cycle number", "id, team, creator", "id, team, parent issue"),
    {
        "key": "id",
        "alias": "uuid",
        "parent": "parent issue, parent",
        "started_at": "started",
        "completed_at": "completed",
        "cancelled_at": "canceled, cancelled",
        "archived": "archived",
    },
)
ASANA = Tracker(
    "Asana",
    ("task id, completed at", "section/column"),
    {
        "key": "task id",
        "title": "name, task name",
        "body": "notes, description",
        "status": "section/column, section",
        "parent": "parent task",
        "blocked_by": "blocked by (dependencies), blocked by",
        "blocks": "blocking (dependencies), blocking",
        "completed_at": "completed at",
    },
    has_lists=True,
)
TRELLO = Tracker(
    "Trello",
    ("card id", "list name"),
    {
        "key": "card id",
        "title": "card name",
        "body": "card description",
        "status": "list name",
        "assignee": "members",
        "archived": "archived, list archived",
        "complete": "due complete",
    },
    has_lists=True,
)
# GitHub has no one CSV format: these are the headings of its Projects export and of the common export tools.
GITHUB = Tracker(
    "GitHub",
    (
        *(f"state, {other}" for other in ("issue number", "html url", "state reason")),
        *(f"number, state, {other}" for other in ("url", "created at", "closed at", "milestone", "author")),
        *(f"url, {other}" for other in ("assignees", "repository")),
    ),
    {
        "key": "issue number, number",
        "url": "html url, url, issue url",
        "category": "state",
        "status": "status",
        "resolution": "state reason",
        "assignee": "assignee, assignees, assignee.login",
        "parent": "parent issue, parent",
        "completed_at": "closed date, closed at",
    },
)


def find_tracker(words: list[str], *, needs_title: bool = True) -> Tracker | None:
    present = set(words)
    for tracker in (JIRA, LINEAR, ASANA, TRELLO, GITHUB):
        is_its_header = any(present.issuperset(_words(each)) for each in tracker.signatures)
        if is_its_header and (not needs_title or "title" in tracker.columns(words)):
            return tracker
    return None


def _words(headings: str) -> list[str]:
    return [keyword(heading) for heading in headings.split(",")]
