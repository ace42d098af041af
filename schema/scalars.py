from typing import Any, NewType

import msgspec
import strawberry
from graphql import Undefined, ValueNode, value_from_ast_untyped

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


def _parse_json_literal(node: ValueNode, variables: dict[str, Any] | None = None) -> Any:
    """A variable inside the literal may be of any input type, such as DateTime, and becomes its JSON form."""
    return msgspec.to_builtins(_without_omitted(value_from_ast_untyped(node, variables)))


def _without_omitted(value: Any) -> Any:
    """As in GraphQL's own input values, an omitted variable leaves out an object's key and is null in a list."""
    if isinstance(value, dict):
        return {key: _without_omitted(member) for key, member in value.items() if member is not Undefined}
    if isinstance(value, list):
        return [_without_omitted(item) for item in value]
    return None if value is Undefined else value


JSON_VALUE = strawberry.scalar(
    name="JSON",
    description="Any JSON value. In a literal, a key whose variable was omitted is left out.",
    specified_by_url="https://www.rfc-editor.org/rfc/rfc8259",
    serialize=lambda value: value,
    parse_value=lambda value: value,
    parse_literal=_parse_json_literal,
)
