"""An issue from any tracker, and the card that it becomes."""

import re
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any

import msgspec

from wakeboard.transfer.dates import Dates
from wakeboard.transfer.issue_links import IssueLinks, Linked
from wakeboard.transfer.keywords import spaced
from wakeboard.transfer.reading import Reading
from wakeboard.transfer.statuses import status_fields

# The server's limits. Trackers allow more, so what does not fit is carried over in comments.
_TITLE = 200
_PROSE = 20_000
_LABEL = 100
_LABELS = 20
_METADATA_BYTES = 16_000


class Issue(Linked, kw_only=True):
    tracker: str
    body: str = ""
    note: str = ""
    assignee: str | None = None
    priority: int = 0
    labels: list[str] = msgspec.field(default_factory=list)
    comments: list[str] = msgspec.field(default_factory=list)
    # As the file spells them, by the card's field.
    times: dict[str, str] = msgspec.field(default_factory=dict)
    # Whatever has no field on a card.
    kept: dict[str, Any] = msgspec.field(default_factory=dict)
    # Another project of the same tracker may use the same key.
    local_key: bool = False


def comment_by(tracker: str, author: str | None, at: str | None, text: str) -> str:
    return f"{author or 'Someone'} wrote in {tracker}{f' at {at}' if at else ''}:\n\n{text}"


def github_key(number: str, url: str) -> str:
    """Every repository counts from 1, so the key names the repository if the file does."""
    found = re.search(r"/([\w.-]+/[\w.-]+)/(?:issues|pull)/(\d+)/?$", url)
    return f"{found[1].lower()}#{found[2]}" if found else number.removeprefix("#")


def as_cards(issues: Iterable[Issue], reading: Reading, links: IssueLinks) -> Iterator[tuple[int, dict[str, Any]]]:
    """Links and dates depend on later lines, so the issues wait in a temporary file until all have been seen."""
    dates = Dates(reading.date_order)
    with TemporaryFile() as waiting:
        for issue in issues:
            links.add(issue)
            for text in issue.times.values():
                dates.observe(text)
            waiting.write(msgspec.json.encode(issue) + b"\n")
        reading.statuses.require_all_clear()
        reading.unknown_links += links.resolve()
        waiting.seek(0)
        for record in waiting:
            issue = msgspec.json.decode(record, type=Issue)
            links.apply_to(issue)
            yield issue.line, _card(issue, dates, reading.prefix)


def _card(issue: Issue, dates: Dates, prefix: str) -> dict[str, Any]:
    is_long = len(issue.title) > _TITLE
    body, *more_body = _pieces("\n\n".join(part for part in (is_long and issue.title, issue.body) if part))
    note, *more_note = _pieces(issue.note)
    all_labels = list(dict.fromkeys(spaced(label) for label in issue.labels if label.strip()))
    labels = [label for label in all_labels if len(label) <= _LABEL][:_LABELS]
    kept, more_kept = _fitted(issue.kept if labels == all_labels else issue.kept | {"labels": all_labels})
    said = [piece for text in (*issue.comments, *more_kept) for piece in _pieces(text)]
    return {
        "key": prefix + issue.key,
        "title": issue.title[: _TITLE - 1] + "\u2026" if is_long else issue.title,
        "body": body,
        "note": note,
        **status_fields(issue.status),
        **({"parked_because": issue.parked_because} if issue.parked_because else {}),
        "assignee": issue.assignee,
        "priority": issue.priority,
        "labels": labels,
        "blocked_by": [prefix + key for key in issue.blocked_by],
        "parent": prefix + issue.parent if issue.parent else None,
        "metadata": {issue.tracker.lower(): kept},
        "comments": [comment for comment in (*more_body, *more_note, *said) if comment.strip()],
        **{field: dates.read(issue.line, text) for field, text in issue.times.items()},
        "foreign": True,
        **({"local_key": True} if issue.local_key else {}),
    }


def _fitted(kept: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The metadata that fits, and a comment for each of the largest values if some do not."""
    excess = len(msgspec.json.encode(kept)) - _METADATA_BYTES
    if excess <= 0:
        return kept, []
    fitting, comments = dict(kept), []
    sizes = {name: len(msgspec.json.encode({name: value})) - 1 for name, value in kept.items()}
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if excess > 0:
            value = fitting.pop(name)
            comments.append(f"{name}:\n\n{value if isinstance(value, str) else msgspec.json.encode(value).decode()}")
            excess -= sizes[name]
    return fitting, comments


def _pieces(text: str) -> list[str]:
    return [text[start : start + _PROSE] for start in range(0, len(text) or 1, _PROSE)]
