"""An operation with its fragments and directives worked out: all that can be known before it runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from operator import attrgetter
from typing import Any

import msgspec
import strawberry
from graphql import (
    FieldNode,
    GraphQLField,
    GraphQLObjectType,
    IntValueNode,
    VariableNode,
    get_named_type,
    is_abstract_type,
)
from graphql.execution.collect_fields import FieldDetails, FragmentDetails, collect_fields, collect_subfields
from graphql.execution.values import VariableValues

from wakeboard.models.storage.paging import DEFAULT_SIZE, MAX_SIZE
from wakeboard.schema.execution.calls import Bind, binder, strawberry_field
from wakeboard.schema.execution.documents import Document, variables_in
from wakeboard.schema.execution.errors import VALIDATION_FAILED, Rejected, over_limit
from wakeboard.schema.execution.leaves import Serializer, column_serializer
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.sharing import is_covered, is_shareable

_field_ids = count()


@dataclass(slots=True, eq=False)
class Field:
    id: int
    """Unique in the process, so that a cache can name the field without keeping its plan alive."""
    key: str
    nodes: list[FieldNode]
    parent: GraphQLObjectType
    definition: GraphQLField
    read: Callable[[Any], Any] | None
    """Set if there is no resolver to call."""
    bind: Bind
    serialize: Serializer | None
    selections: dict[str, Selection]
    """What to select from the value, for each type that it may have."""
    waits: bool
    """Whether it, or a field below it, has an async resolver."""
    covered: bool
    """Whether it and all below it depend only on one board's version and the caller's rights."""
    shareable: bool
    """Whether it and all below it are the same, at any one moment, for all callers with equal rights."""
    reusable: bool
    """Whether it is a covered part of a board, and so may be kept for as long as the board's version stands."""
    variables: tuple[str, ...]
    """Those that it and the fields below it take."""
    page_sizes: tuple[int | str, ...] | None
    """If it is paged, its `first` and `last`: each a number or a variable's name."""

    def rows(self, variables: dict[str, Any]) -> int:
        below = max([selection.rows(variables) for selection in self.selections.values()], default=0)
        if self.page_sizes is None:
            return below
        sizes = [variables.get(size) if isinstance(size, str) else size for size in self.page_sizes]
        size = max([size for size in sizes if size is not None], default=DEFAULT_SIZE)
        # A size out of range is left for the resolver to refuse, in its own words.
        return min(max(size, 0), MAX_SIZE) * (1 + below)


class Selection:
    """The fields to take from objects of one type."""

    __slots__ = ("fields", "key_bytes", "keys", "paged")

    def __init__(self, fields: list[Field]) -> None:
        self.fields = fields
        self.keys = tuple(field.key for field in fields)
        self.key_bytes = sum(len(key) + 4 for key in self.keys)
        self.paged: list[Field] = [
            f for f in fields if f.page_sizes is not None or any(below.paged for below in f.selections.values())
        ]

    def rows(self, variables: dict[str, Any]) -> int:
        """The most rows that its pages, and the pages inside them, may fetch."""
        return sum(field.rows(variables) for field in self.paged) if self.paged else 0


@lru_cache(maxsize=512)
def row_class(keys: tuple[str, ...]) -> type[msgspec.Struct]:
    """Encodes as an object with these keys, and is several times quicker to build than a dict."""
    names = {f"field{index}": key for index, key in enumerate(keys)}
    return msgspec.defstruct("Row", list(names), rename=names, gc=False)


@dataclass(frozen=True, slots=True)
class Plan:
    root: Selection
    weight: int
    """Roughly the bytes of memory that it holds."""
    most_rows: int
    """With the largest pages that variables could ask for. If even that is allowed, no request needs counting."""


class Planner:
    def __init__(self, schema: strawberry.Schema, document: Document, variables: VariableValues, limits: Limits):
        self._schema = schema
        self._types = schema._schema
        self._document = document
        self._fragments = {name: FragmentDetails(node) for name, node in document.fragments.items()}
        self._variables = variables
        self._limits = limits
        self._fields = 0

    def plan(self) -> Plan:
        operation = self._document.operation
        root = self._types.get_root_type(operation.operation)
        if root is None:
            raise Rejected.because(VALIDATION_FAILED, f"The schema has no {operation.operation.value}.")
        collected = collect_fields(self._types, self._fragments, self._variables, root, operation)
        selection = self._selection(root, collected.grouped_field_set, depth=1)
        largest = {node.variable.name.value: MAX_SIZE for node in operation.variable_definitions or ()}
        return Plan(selection, self._document.weight + 1000 * self._fields, selection.rows(largest))

    def _selection(self, parent: GraphQLObjectType, groups: dict[str, list[FieldDetails]], depth: int) -> Selection:
        self._fields += sum(map(len, groups.values()))
        if self._fields > self._limits.fields:
            raise over_limit(f"An operation may have at most {self._limits.fields} fields, its fragments expanded.")
        if groups and depth > self._limits.depth:
            raise over_limit(f"An operation may be at most {self._limits.depth} fields deep.")
        return Selection([self._field(parent, key, details, depth) for key, details in groups.items()])

    def _field(self, parent: GraphQLObjectType, key: str, details: list[FieldDetails], depth: int) -> Field:
        node = details[0].node
        name = node.name.value
        definition = self._types.get_field(parent, name)
        assert definition is not None
        selections = {
            type_.name: self._selection(type_, self._subfields(type_, details), depth + 1)
            for type_ in self._possible_types(definition)
        }
        below = [field for selection in selections.values() for field in selection.fields]
        source = strawberry_field(definition)
        covered = is_covered(parent.name, name) and all(field.covered for field in below)
        return Field(
            id=next(_field_ids),
            key=key,
            nodes=[detail.node for detail in details],
            parent=parent,
            definition=definition,
            read=_reader(parent, name, definition),
            bind=binder(self._schema, definition),
            serialize=column_serializer(definition.type),
            selections=selections,
            waits=bool(source and source.is_async) or any(field.waits for field in below),
            covered=covered,
            shareable=is_shareable(parent.name, name) and all(field.shareable for field in below),
            reusable=covered and parent.name == "Board" and bool(selections),
            variables=tuple(variables_in(node.arguments or ()).union(*(field.variables for field in below))),
            page_sizes=_page_sizes(definition, node),
        )

    def _possible_types(self, definition: GraphQLField) -> list[GraphQLObjectType]:
        named = get_named_type(definition.type)
        if is_abstract_type(named):
            return self._types.get_possible_types(named)
        return [named] if isinstance(named, GraphQLObjectType) else []

    def _subfields(self, type_: GraphQLObjectType, details: list[FieldDetails]) -> dict[str, list[FieldDetails]]:
        return collect_subfields(
            self._types, self._fragments, self._variables, self._document.operation, type_, details
        ).grouped_field_set


def _reader(parent: GraphQLObjectType, name: str, definition: GraphQLField) -> Callable[[Any], Any] | None:
    if name == "__typename":
        return lambda _: parent.name
    source = strawberry_field(definition)
    return attrgetter(source.python_name) if source and source.is_basic_field else None


def _page_sizes(definition: GraphQLField, node: FieldNode) -> tuple[int | str, ...] | None:
    if "first" not in definition.args:
        return None
    given = (argument.value for argument in node.arguments or () if argument.name.value in ("first", "last"))
    return tuple(
        value.name.value if isinstance(value, VariableNode) else int(value.value)
        for value in given
        if isinstance(value, VariableNode | IntValueNode)
    )
