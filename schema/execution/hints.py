"""What a field's declaration tells the engine, through Strawberry's `metadata`. `schema/declare.py` sets these."""

from collections.abc import Awaitable, Callable
from enum import IntEnum
from typing import Any, NamedTuple

from wakeboard.schema.context import Context

ColumnResolver = Callable[[list[Any], Context], list[Any] | Awaitable[list[Any]]]
"""From many parent objects to the field's value for each, in the same order."""


class Cache(IntEnum):
    """How widely a field's value may be reused. A selection gets the lowest level of any field in it."""

    NEVER = 0
    # It is settled by the board's version and the caller's rights. Never give this to a field that reads agents,
    # sessions, notes, the time or who is asking. Leaving it off costs only speed.
    BY_BOARD_VERSION = 1


class Hints(NamedTuple):
    # For a list of objects that has no `first`: the most entries that it can hold.
    most: int | None = None
    cache: Cache = Cache.NEVER
    # The resolver only reads, so within one request one call serves for equal parents and arguments.
    read_only: bool = False
    # For an argument. An agent's name is looked up in the team, which can change while the board's version stands.
    names_agent: bool = False
    # Gives what the resolver would, for a whole column in one call.
    resolve_column: ColumnResolver | None = None
