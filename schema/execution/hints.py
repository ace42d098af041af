"""What a field's declaration tells the engine, through Strawberry's `metadata`. `schema/declare.py` sets these."""

from typing import NamedTuple


class Hints(NamedTuple):
    # For a list of objects that has no `first`: the most entries that it can hold.
    most: int | None = None
    # The resolver only reads, so within one request one call serves for equal parents and arguments.
    read_only: bool = False
