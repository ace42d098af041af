"""Completes one value directly. For a lone object, such as a mutation's answer, columns cost more than they save."""

from collections.abc import Callable, Mapping
from functools import cache
from types import NoneType
from typing import Any

from graphql import GraphQLList, GraphQLNonNull, GraphQLOutputType, is_leaf_type

from wakeboard.schema.execution.leaves import ALREADY_JSON

Complete = Callable[[Any], Any]
"""Raises if a value is invalid or needs anything awaited or counted. The executor then takes it as a column of one."""


def value_completer(type_: GraphQLOutputType, objects: Mapping[str, Complete]) -> Complete:
    """`objects` has what completes each type of object that the value may be."""
    return _completer(type_, objects) if objects else _without_objects(type_)


@cache
def _without_objects(type_: GraphQLOutputType) -> Complete:
    """Shared by all plans, to keep them small."""
    return _completer(type_, {})


def _completer(type_: GraphQLOutputType, objects: Mapping[str, Complete]) -> Complete:
    unchanged: set[type] = set()
    if isinstance(type_, GraphQLNonNull):
        type_ = type_.of_type
    else:
        unchanged.add(NoneType)
    if not isinstance(type_, GraphQLList) and type_.name in ALREADY_JSON:
        unchanged.add(ALREADY_JSON[type_.name])
    complete_present = _for_present(type_, objects)

    def complete(value: Any) -> Any:
        if type(value) in unchanged:
            return value
        if complete_present is None or value is None or isinstance(value, Exception) or hasattr(value, "__await__"):
            raise TypeError
        return complete_present(value)

    return complete


def _for_present(type_: Any, objects: Mapping[str, Complete]) -> Complete | None:
    if is_leaf_type(type_):
        coerce: Complete = type_.coerce_output_value
        return coerce
    if not isinstance(type_, GraphQLList):
        return objects.get(type_.name)  # None for a union or an interface.
    # Lists of objects count toward an answer's limits, so only empty ones get through here.
    complete_item = _without_objects(type_.of_type)

    def complete_list(items: Any) -> list[Any]:
        if type(items) not in (list, tuple) or (objects and items):
            raise TypeError
        return list(map(complete_item, items))

    return complete_list
