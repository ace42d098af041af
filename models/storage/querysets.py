"""Runs querysets through the reader, which gives immutable records and deals with outages and timeouts."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from typing import Any

from tortoise.queryset import AwaitableQuery, QuerySet

from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.parameters import checked
from wakeboard.models.storage.query import R
from wakeboard.models.storage.reader import Select
from wakeboard.models.storage.rows import Count
from wakeboard.models.storage.tortoise_internals import sql_of

id_of = attrgetter("id")
_PLACEHOLDER = datetime(1999, 9, 9, tzinfo=UTC)


def given(**filters: object) -> dict[str, Any]:
    """Keywords for `filter` from a caller's arguments, without those that are None."""
    return {name: checked(value) for name, value in filters.items() if value is not None}


async def fetch(select: Select, row: type[R], queryset: AwaitableQuery[Any]) -> list[R]:
    """`select` is `store.read.select`, or the one that `store.read.on_indexes` passes."""
    sql, arguments = sql_of(queryset)
    return await select(row, sql, *arguments)


def compiled_once(
    row: type[R], queryset_at: Callable[[datetime], AwaitableQuery[Any]]
) -> Callable[[Select, datetime], Awaitable[list[R]]]:
    """Like `fetch`, for a queryset in which only one moment varies.

    Building a queryset takes longer than running it, and the clock runs several on every pass.
    """
    statement = cache(lambda: sql_of(queryset_at(_PLACEHOLDER)))

    def fetch_at(select: Select, moment: datetime) -> Awaitable[list[R]]:
        sql, arguments = statement()
        return select(row, sql, *[moment if each == _PLACEHOLDER else each for each in arguments])

    return fetch_at


async def count(select: Select, queryset: QuerySet[Any]) -> int:
    return (await fetch(select, Count, queryset.count()))[0].count


def after_cursor(queryset: QuerySet[Any], scope: str, after: str | None, newest_first: bool) -> QuerySet[Any]:
    """What follows the cursor, in the order of the ids, which is that of creation."""
    start = read_position(after, scope, "") or None
    if newest_first:
        return queryset.filter(**given(id__lt=start)).order_by("-id")
    return queryset.filter(**given(id__gt=start)).order_by("id")


async def fetch_page(
    select: Select,
    row: type[R],
    queryset: QuerySet[Any],
    scope: str,
    first: int | None,
    after: str | None,
    *,
    newest_first: bool = False,
) -> Page[R]:
    """`scope` names the list in its cursors."""
    size = page_size(first)
    rows = await fetch(select, row, after_cursor(queryset, scope, after, newest_first).limit(size + 1))
    return page_of(rows, size, after, lambda found: make_cursor(scope, id_of(found)))
