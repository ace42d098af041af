from functools import partial

from wakeboard.models.boards.queries import require_reader
from wakeboard.models.boards.refs import reaches
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.comments import COMMENT
from wakeboard.models.records.caller import Caller
from wakeboard.models.records.card import Card
from wakeboard.models.records.comment import Comment
from wakeboard.models.records.event import Event
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Count
from wakeboard.models.store import Store

_PAST_THE_END = 2**63 - 1
_OLDEST = NamedQuery(
    Comment,
    "SELECT * FROM comments WHERE card_id = wanted.card AND number > wanted.after ORDER BY number LIMIT wanted.size",
    card="text",
    after="bigint",
    size="int",
)
_NEWEST = NamedQuery(
    Comment,
    """SELECT * FROM comments WHERE card_id = wanted.card AND number > wanted.after AND number < wanted.before
       ORDER BY number DESC LIMIT wanted.size""",
    card="text",
    after="bigint",
    before="bigint",
    size="int",
)
_COUNT = NamedQuery(Count, "SELECT count(*) FROM comments WHERE card_id = wanted.card", card="text")


async def list_comments(
    store: Store,
    caller: Caller,
    card: Card,
    *,
    first: int | None = None,
    after: str | None = None,
    last: int | None = None,
    before: str | None = None,
) -> Page[Comment]:
    """Oldest first. With `last`, the newest ones, or the newest that come `before` a cursor."""
    require_reader(caller)
    size = page_size(first, last)
    start = read_position(after, card.id, 0)

    def cursor_of(comment: Comment) -> str:
        return make_cursor(card.id, comment.number)

    count = partial(store.read.count, _COUNT(card.id))
    if last is None:
        return page_of(await store.read.all(_OLDEST(card.id, start, size + 1)), size, after, cursor_of, count)
    newest = await store.read.all(_NEWEST(card.id, start, read_position(before, card.id, _PAST_THE_END), size + 1))
    return Page(newest[:size][::-1], False, len(newest) > size, cursor_of, count)


async def find_comment(store: Store, caller: Caller, comment_id: str) -> Comment | None:
    require_reader(caller)
    comment = await store.read.one(COMMENT(comment_id))
    location = comment and await store.locate(BOARD(comment.board_id))
    return comment if location and reaches(caller, *location) else None


async def comment_of(store: Store, event: Event) -> Comment | None:
    return await store.read.one(COMMENT(event.comment_id)) if event.comment_id else None
