"""A card's comments: those since the last run, and earlier ones as far as there is room."""

from datetime import UTC, datetime

from wakeboard.models import text
from wakeboard.models.briefings.context import OnCard, read_call
from wakeboard.models.briefings.layout import Entry, Section
from wakeboard.models.briefings.replies import answered_ids, shown_elsewhere
from wakeboard.models.comments.wording import with_attachments
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row

# For people and for everyone else, each.
_MOST_NEW = 20
_MOST_EARLIER = 5
_LONGEST = 8_000
_EVER = datetime.fromtimestamp(0, UTC)


class _Comment(Row, frozen=True):
    author_id: str
    author_name: str
    created_at: datetime
    body: str
    attachment_ids: tuple[str, ...] | None
    is_new: bool
    by_people: bool
    # How many of the card's comments agree with it in those two.
    group_size: int


# One pass over the thread serves both sections. A key that was not issued to a named person still speaks for whoever
# runs the team, so it counts as one.
_NEWEST_OF_EACH_GROUP = NamedQuery(
    _Comment,
    f"""SELECT comment.*, is_new, by_people, group_size FROM (
            SELECT created_at >= wanted.since AS is_new, author_id LIKE 'usr%' OR author_id LIKE 'key%' AS by_people,
                   count(*) AS group_size, array_agg(number ORDER BY number DESC) AS numbers
            FROM comments WHERE card_id = wanted.card AND id <> ALL(string_to_array(wanted.left_out, ' ')) GROUP BY 1, 2
        ) groups,
        unnest(numbers[:CASE WHEN is_new THEN {_MOST_NEW} ELSE {_MOST_EARLIER} END]) chosen(number), LATERAL (
            SELECT author_id, author_name, created_at, left(body, {_LONGEST + 1}) AS body, attachment_ids FROM comments
            WHERE card_id = wanted.card AND number = chosen.number OFFSET 0
        ) comment ORDER BY by_people DESC, chosen.number DESC""",
    card="text",
    since="timestamptz",
    left_out="text",
)


async def new_comments(on: OnCard) -> Section:
    """From the start of the last run, since that may not have seen what was written while it worked."""
    return await _section(on, "Comments since the last run began" if on.last_run else "Comments", is_new=True, weight=6)


async def earlier_comments(on: OnCard) -> Section:
    """A run that starts afresh has not seen these either."""
    return await _section(on, "Earlier comments", is_new=False, weight=1)


async def _section(on: OnCard, title: str, *, is_new: bool, weight: int) -> Section:
    since = (on.last_run and on.last_run.started_at) or _EVER
    left_out = " ".join((*shown_elsewhere(on), *await answered_ids(on)))
    newest = await on.store.read.all(_NEWEST_OF_EACH_GROUP(on.card.id, since, left_out))
    found = [each for each in newest if each.is_new == is_new]
    total = sum({comment.by_people: comment.group_size for comment in found}.values())
    more = f"Read the comments whole with {read_call(on.card.id)}, which says how to go further back."
    entries = [_entry(comment) for comment in found]
    return Section(f"{title} (people's first, newest first)", entries, more, weight, total - len(found))


def _entry(comment: _Comment) -> Entry:
    role = {"usr": "The person", "key": "The operator's key"}.get(comment.author_id[:3], "The agent")
    author = "The board" if comment.author_id == SYSTEM.id else f"{role} {text.quoted(comment.author_name)}"
    line = f"- {author}, at {comment.created_at:%Y-%m-%d %H:%M} UTC{with_attachments(comment.attachment_ids)}:"
    return Entry(line, comment.body[:_LONGEST], is_partial=len(comment.body) > _LONGEST)
