"""Serializes a whole column of scalars or enums in a few calls."""

from collections.abc import Callable
from datetime import datetime
from functools import cache
from itertools import chain
from types import NoneType
from typing import Any

import msgspec
from graphql import (
    GRAPHQL_MAX_INT,
    GRAPHQL_MIN_INT,
    GraphQLEnumType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLScalarType,
    GraphQLType,
)

Column = list[Any]
Serializer = Callable[[Column], Column]
"""Raises if any value needs coercing or is invalid. The executor then takes them one by one, to find which."""

ALREADY_JSON = {"String": str, "ID": str, "Boolean": bool}


@cache
def column_serializer(type_: GraphQLType, *, required: bool = False) -> Serializer | None:
    """None for a type that holds objects."""
    if isinstance(type_, GraphQLNonNull):
        return column_serializer(type_.of_type, required=True)
    if isinstance(type_, GraphQLList):
        items = column_serializer(type_.of_type)
        return items and _lists(items)
    if isinstance(type_, GraphQLEnumType):
        names: dict[Any, str | None] = {member.value: name for name, member in type_.values.items()}
        name_of = (names if required else {None: None, **names}).__getitem__
        return lambda column: list(map(name_of, column))
    if not isinstance(type_, GraphQLScalarType):
        return None
    if kind := ALREADY_JSON.get(type_.name):
        return _unchanged(frozenset({kind} if required else {kind, NoneType}))
    if type_.name == "Int" and required:
        return _integers
    coerced = _coerced(type_.coerce_output_value, required)
    return _datetimes(coerced, required) if type_.name == "DateTime" else coerced


def _unchanged(kinds: frozenset[type]) -> Serializer:
    def serialize(column: Column) -> Column:
        if not kinds.issuperset(map(type, column)):
            raise TypeError
        return column

    return serialize


def _integers(column: Column) -> Column:
    if set(map(type, column)) != {int} or min(column) < GRAPHQL_MIN_INT or max(column) > GRAPHQL_MAX_INT:
        raise TypeError
    return column


def _coerced(coerce: Callable[[Any], Any], required: bool) -> Serializer:
    def serialize(column: Column) -> Column:
        if any(issubclass(kind, Exception) for kind in set(map(type, column))):
            raise TypeError
        coerced = [value if value is None else coerce(value) for value in column]
        if required and None in coerced:
            raise TypeError
        return coerced

    return serialize


def _datetimes(otherwise: Serializer, required: bool) -> Serializer:
    """msgspec is several times quicker than `isoformat`. For UTC they differ only in writing Z or +00:00."""
    kinds = frozenset({datetime} if required else {datetime, NoneType})

    def serialize(column: Column) -> Column:
        if kinds.issuperset(map(type, column)):
            text = msgspec.json.encode(column)
            if text.count(b'Z"') * 2 == text.count(b'"'):
                return msgspec.json.decode(text.replace(b'Z"', b'+00:00"'), type=Column)
        return otherwise(column)

    return serialize


def _lists(items: Serializer) -> Serializer:
    sequences = _unchanged(frozenset({list, tuple}))

    def serialize(column: Column) -> Column:
        flat = list(chain.from_iterable(sequences(column)))
        return column if items(flat) is flat else [items(list(values)) for values in column]

    return serialize
