from typing import Any, NewType

import strawberry

from wakeboard.models.records.session import MOST_USAGE

BigInt = NewType("BigInt", int)


def _parse_big_int(value: Any) -> int:
    is_whole = type(value) is int or (type(value) is float and value.is_integer())
    if not is_whole or abs(value) > MOST_USAGE:
        raise ValueError("A BigInt is a whole number of at most 2^53 - 1.")
    return int(value)


BIG_INT = strawberry.scalar(
    name="BigInt",
    description="A JSON number, at most 2^53 - 1.",
    # Only a sum can pass the limit, and clients could not hold it exactly.
    serialize=lambda value: min(value, MOST_USAGE),
    parse_value=_parse_big_int,
)
