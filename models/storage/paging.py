"""Pages and their cursors."""

import base64
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from wakeboard.models.errors import BadCursor, BadInput
from wakeboard.models.text import is_storable

T = TypeVar("T")

DEFAULT_SIZE = 50
MAX_SIZE = 500
_MAX_NUMBER = 2**53


class VersionedRows(list[T]):
    """A page's rows, with the version of each. What is made of a row from now on holds while its version does."""

    __slots__ = ("page", "versions")

    def __init__(self, rows: Iterable[T], page: Hashable, versions: list[int]) -> None:
        """`page` is equal each time that this page is read. No two rows share a version."""
        super().__init__(rows)
        self.page = page
        self.versions = versions


@dataclass(slots=True)
class Page(Generic[T]):
    nodes: list[T]
    has_next_page: bool
    has_previous_page: bool
    cursor_of: Callable[[T], str]
    # Counting can cost a query, so it waits until someone asks.
    count: Callable[[], Awaitable[int]] | None = None
    # For a page of cards: the event from which to follow the board.
    event_cursor: str | None = None

    @property
    def start_cursor(self) -> str | None:
        return self.cursor_of(self.nodes[0]) if self.nodes else None

    @property
    def end_cursor(self) -> str | None:
        return self.cursor_of(self.nodes[-1]) if self.nodes else None


def page_of(
    rows: list[T],
    size: int,
    after: str | None,
    cursor_of: Callable[[T], str],
    count: Callable[[], Awaitable[int]] | None = None,
) -> Page[T]:
    """`rows` was asked for one more than `size`, which tells whether a next page exists."""
    return Page(rows[:size], len(rows) > size, after is not None, cursor_of, count)


def page_size(first: int | None, last: int | None = None) -> int:
    if first is not None and last is not None:
        raise BadInput("Give `first` or `last`, not both.")
    size = first if last is None else last
    if size is None:
        return DEFAULT_SIZE
    if not 0 <= size <= MAX_SIZE:
        raise BadInput(f"A page holds 0 to {MAX_SIZE} entries, not {size}. Use the cursor for more.")
    return size


def make_cursor(scope: str, *parts: str | int) -> str:
    """`scope` names the list, so that a cursor from another one is an error and not a wrong page."""
    return base64.urlsafe_b64encode(msgspec.json.encode((scope, *parts))).decode().rstrip("=")


def read_cursor(cursor: str, scope: str, *kinds: type) -> list[Any]:
    try:
        found, *parts = msgspec.json.decode(base64.urlsafe_b64decode(cursor + "=="), type=list[str | int])
    except ValueError:
        raise bad_cursor() from None
    if found != scope or tuple(map(type, parts)) != kinds:
        raise bad_cursor()
    if not all(is_storable(part) if isinstance(part, str) else 0 <= part < _MAX_NUMBER for part in parts):
        raise bad_cursor()
    return parts


def read_position(cursor: str | None, scope: str, start: T) -> T:
    """The one value in a simple cursor, or `start` without one."""
    position: T = start if cursor is None else read_cursor(cursor, scope, type(start))[0]
    return position


def bad_cursor() -> BadCursor:
    return BadCursor("That is not a cursor of this list. Use one that it returned, or start again without one.")
