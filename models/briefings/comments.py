"""A card's comments: those since the last run, and earlier ones as far as there is room."""

import asyncio
from datetime import UTC, datetime

from wakeboard.models import text
from wakeboard.models.briefings.context import OnCard, read_call
from wakeboard.models.briefings.layout import Entry, Section
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Count, Row

# For people and for everyone else, each.
_MOST_NEW = 20
_MOST_EARLIER = 5
_LONGEST = 8_000
_EVER, _NEVER = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class _Comment(Row, frozen=True):
    author_id: str
    author_name: str
    created_at: datetime
    body: str


_IN_PERIOD = "FROM comments WHERE card_id = wanted.card AND created_at >= wanted.since AND created_at < wanted.until"
_PERIOD = {"card": "text", "since": "timestamptz", "until": "timestamptz"}
_COUNT = NamedQuery(Count, f"SELECT count(*) {_IN_PERIOD}", **_PERIOD)
# A key that was not issued to a named person still speaks for whoever runs the team.
_NEWEST = NamedQuery(
    _Comment,
    f"""SELECT author_id, author_name, created_at, left(body, {_LONGEST + 1}) AS body {_IN_PERIOD}
        AND (starts_with(author_id, 'usr_') OR starts_with(author_id, 'key_')) = wanted.by_people
        ORDER BY number DESC LIMIT wanted.size""",
    **_PERIOD,
    by_people="bool",
    size="int",
)


async def new_comments(on: OnCard) -> Section:
    """From the start of the last run, since that may not have seen what was written while it worked."""
    since = on.last_run and on.last_run.started_at
    title = "Comments since the last run began" if since else "Comments"
    return await _section(on, title, since or _EVER, _NEVER, _MOST_NEW, weight=6)


async def earlier_comments(on: OnCard) -> Section:
    """A run that starts afresh has not seen these either."""
    until = on.last_run and on.last_run.started_at
    return await _section(on, "Earlier comments", _EVER, until, _MOST_EARLIER, weight=1) if until else Section("", [])


async def _section(on: OnCard, title: str, since: datetime, until: datetime, most: int, weight: int) -> Section:
    read, period = on.store.read, (on.card.id, since, until)
    by_people, by_others, (total,) = await asyncio.gather(
        read.all(_NEWEST(*period, True, most)), read.all(_NEWEST(*period, False, most)), read.all(_COUNT(*period))
    )
    entries = [_entry(comment) for comment in (*by_people, *by_others)]
    more = f"Read the comments whole with {read_call(on.card.id)}, which says how to go further back."
    return Section(f"{title} (people's first, newest first)", entries, more, weight, total.count - len(entries))


def _entry(comment: _Comment) -> Entry:
    role = {"usr": "The person", "key": "The operator's key"}.get(comment.author_id[:3], "The agent")
    author = "The board" if comment.author_id == SYSTEM.id else f"{role} {text.quoted(comment.author_name)}"
    line = f"- {author}, at {comment.created_at:%Y-%m-%d %H:%M} UTC:"
    return Entry(line, comment.body[:_LONGEST], is_partial=len(comment.body) > _LONGEST)
