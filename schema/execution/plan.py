"""An operation with its fragments and directives worked out: all that can be known before it runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from math import ceil
from operator import attrgetter
from typing import Any

import msgspec
import strawberry
from graphql import (
    FieldNode,
    GraphQLField,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    IntValueNode,
    StringValueNode,
    ValueNode,
    VariableNode,
    VariableValues,
    get_named_type,
    get_nullable_type,
    is_abstract_type,
    is_introspection_type,
    is_leaf_type,
    is_list_type,
)

from wakeboard.models.storage.paging import DEFAULT_SIZE, MAX_SIZE
from wakeboard.schema.execution.documents import Document, variables_in
from wakeboard.schema.execution.errors import VALIDATION_FAILED, Rejected, over_limit
from wakeboard.schema.execution.graphql_internals import (
    FieldDetails,
    FragmentDetails,
    collect_fields,
    collect_subfields,
)
from wakeboard.schema.execution.hints import Cache, ColumnResolver
from wakeboard.schema.execution.leaves import Serializer, column_serializer
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.single_values import Complete, value_completer
from wakeboard.schema.execution.strawberry_internals import (
    Bind,
    StrawberryField,
    binder,
    graphql_schema,
    hints_of,
    strawberry_field,
    takes_only_its_parent,
)

# The entries of a list that comes with its parent, such as an event's changes, need no loading and so count for less.
INLINE_ENTRIES_A_ROW = 10

_field_ids = count()


@dataclass(slots=True, eq=False)
class FieldPlan:
    id: int
    """Unique in the process, so that a cache can name the field without keeping its plan alive."""
    key: str
    nodes: list[FieldNode]
    parent: GraphQLObjectType
    definition: GraphQLField
    read: Callable[[Any], Any] | None
    """Reads the value off its parent. None if it needs its resolver called in the ordinary way."""
    bind: Bind
    resolve_column: ColumnResolver | None
    """Gives its values for all its parents in one call, in place of the resolver."""
    serialize: Serializer | None
    complete_one: Complete
    selections: dict[str, SelectionPlan]
    """What to select from the value, for each type that it may have."""
    is_async: bool
    """Whether it, or a field below it, has an async resolver."""
    cache: Cache
    """The lowest level of it and all the fields below it."""
    cacheable: bool
    """Whether it is a part of a board whose encoded result may be cached for as long as the board's version stands."""
    agent_variables: tuple[str, ...]
    """The variables with which it, or a field below it, names an agent. Giving one bypasses the cache."""
    variables: tuple[str, ...]
    """Those that it and the fields below it take."""
    page_sizes: tuple[int | str, ...] | None
    """If it is paged, its `first` and `last`: each a number or a variable's name."""
    is_list: bool
    most_entries: int | None
    """The longest that its list can be. None if that is the size of a page: its own, or its connection's."""
    shares_calls: bool
    """Whether one call of its resolver serves for equal parents and arguments."""
    follows_from_parent: bool
    """Whether its whole result is settled by its parent object, with no look-up."""
    reusable_rows: SelectionPlan | None
    """For a list of objects: their selection, if its result holds for as long as an object's version does."""

    def rows(self, variables: dict[str, Any], page: int, every_list: bool) -> int:
        if self.page_sizes is not None:
            sizes = [variables.get(size) if isinstance(size, str) else size for size in self.page_sizes]
            # A size out of range is left for the resolver to refuse, in its own words.
            page = min(max(1, max([size for size in sizes if size is not None], default=DEFAULT_SIZE)), MAX_SIZE)
        below = max([selection.rows(variables, page, every_list) for selection in self.selections.values()], default=0)
        if self.is_list:
            entries = self.most_entries or page
            comes_with_parent = self.most_entries and self.read
            return (ceil(entries / INLINE_ENTRIES_A_ROW) if comes_with_parent else entries) + entries * below
        # A connection loads its page even if none of its entries is selected.
        return below if self.page_sizes is None else max(page, below)


class SelectionPlan:
    """The fields to take from objects of one type."""

    __slots__ = ("_direct", "by_column", "fields", "key_bytes", "keys", "lists", "loads")

    def __init__(self, fields: list[FieldPlan]) -> None:
        self.fields = fields
        self.by_column = [field for field in fields if field.resolve_column]
        self.keys = tuple(field.key for field in fields)
        self._direct = [(field.read, field.complete_one) for field in fields if field.read]
        self.key_bytes = sum(len(key) + 4 for key in self.keys)
        # The fields that are lists or have one below them, and of those the ones that load rows of their own.
        self.lists: list[FieldPlan] = []
        self.loads: list[FieldPlan] = []
        for field in fields:
            is_paged, below = field.page_sizes is not None, field.selections.values()
            if is_paged or field.is_list or any(selection.lists for selection in below):
                self.lists.append(field)
            if is_paged or (field.is_list and field.is_async) or any(selection.loads for selection in below):
                self.loads.append(field)

    def complete_one(self, source: Any) -> object:
        """See single_values.py. It raises unless each field can be read off the object."""
        if len(self._direct) < len(self.fields):
            raise TypeError
        return row_class(self.keys)(*[complete(read(source)) for read, complete in self._direct])

    def rows(self, variables: dict[str, Any], page: int = 0, every_list: bool = False) -> int:
        """The most rows that it may load. With `every_list`, the most entries that all its lists may hold."""
        fields = self.lists if every_list else self.loads
        return sum(field.rows(variables, page, every_list) for field in fields) if fields else 0


@lru_cache(maxsize=512)
def row_class(keys: tuple[str, ...]) -> type[msgspec.Struct]:
    """Encodes as an object with these keys, and is several times quicker to build than a dict."""
    names = {f"field{index}": key for index, key in enumerate(keys)}
    return msgspec.defstruct("Row", list(names), rename=names, gc=False)


@dataclass(frozen=True, slots=True)
class OperationPlan:
    root: SelectionPlan
    weight: int
    """Roughly the bytes of memory that it holds."""
    most_rows: int
    """With the largest pages that variables could ask for. If that is within the limit, no request is counted."""
    repeated: frozenset[int]
    """The ids of the field definitions that it selects more than once."""


class Planner:
    def __init__(self, schema: strawberry.Schema, document: Document, variables: VariableValues, limits: Limits):
        self._schema = schema
        self._types = graphql_schema(schema)
        self._document = document
        self._fragments = {name: FragmentDetails(node) for name, node in document.fragments.items()}
        self._variables = variables
        self._limits = limits
        self._fields = 0
        self._uses: Counter[int] = Counter()

    def plan(self) -> OperationPlan:
        operation = self._document.operation
        root = self._types.get_root_type(operation.operation)
        if root is None:
            raise Rejected.because(VALIDATION_FAILED, f"The schema has no {operation.operation.value}.")
        collected = collect_fields(self._types, self._fragments, self._variables, root, operation)
        selection = self._selection(root, collected.grouped_field_set, depth=1)
        largest = {node.variable.name.value: MAX_SIZE for node in operation.variable_definitions or ()}
        repeated = frozenset(place for place, uses in self._uses.items() if uses > 1)
        return OperationPlan(
            selection, self._document.weight + 1000 * self._fields, selection.rows(largest, every_list=True), repeated
        )

    def _selection(self, parent: GraphQLObjectType, groups: dict[str, list[FieldDetails]], depth: int) -> SelectionPlan:
        self._fields += sum(map(len, groups.values()))
        if self._fields > self._limits.fields:
            raise over_limit(f"An operation may have at most {self._limits.fields} fields, its fragments expanded.")
        if groups and depth > self._limits.depth:
            raise over_limit(f"An operation may be at most {self._limits.depth} fields deep.")
        return SelectionPlan([self._field(parent, key, details, depth) for key, details in groups.items()])

    def _field(self, parent: GraphQLObjectType, key: str, details: list[FieldDetails], depth: int) -> FieldPlan:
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
        self._uses[id(definition)] += 1
        hints = hints_of(source)
        agents = [
            each.value
            for each in node.arguments or ()
            if hints_of(strawberry_field(definition.args[each.name.value])).names_agent
        ]
        cache = min([_own_cache(name, source, agents), *(field.cache for field in below)])
        bind = binder(self._schema, definition)
        read = _reader(parent, name, definition, bind)
        needs_only_parent = read is not None or (source is not None and takes_only_its_parent(source))
        # A permission class or an extension wraps the ordinary resolver, so then that one has to be called.
        resolve_column = hints.resolve_column if source and not source.extensions else None
        return FieldPlan(
            id=next(_field_ids),
            key=key,
            nodes=[detail.node for detail in details],
            parent=parent,
            definition=definition,
            read=read,
            bind=bind,
            resolve_column=resolve_column,
            serialize=column_serializer(definition.type),
            complete_one=value_completer(definition.type, {key: each.complete_one for key, each in selections.items()}),
            selections=selections,
            is_async=bool(source and source.is_async and not resolve_column) or any(field.is_async for field in below),
            cache=cache,
            cacheable=cache is Cache.BY_BOARD_VERSION and parent.name == "Board" and bool(selections),
            agent_variables=tuple(variables_in(agents).union(*(field.agent_variables for field in below))),
            variables=tuple(variables_in(node.arguments or ()).union(*(field.variables for field in below))),
            page_sizes=_page_sizes(definition, node),
            is_list=is_list_type(get_nullable_type(definition.type)),
            most_entries=_most_entries(parent, definition, hints.most),
            shares_calls=bool(source and source.is_async and not source.extensions and hints.read_only),
            follows_from_parent=needs_only_parent and cache is not Cache.NEVER and _follow_from_parent(below),
            reusable_rows=_reusable_rows(definition, selections),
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


def _reader(parent: GraphQLObjectType, name: str, definition: GraphQLField, bind: Bind) -> Callable[[Any], Any] | None:
    if name == "__typename":
        return lambda _: parent.name
    source = strawberry_field(definition)
    if source is None or source.extensions:
        return None
    if source.is_basic_field:
        return attrgetter(source.python_name)
    # A versioned resolver is pure, so it does no harm that the executor may call it again after a failure.
    is_pure = takes_only_its_parent(source) and hints_of(source).cache is not Cache.NEVER
    if is_pure and is_leaf_type(get_named_type(definition.type)):
        return lambda value: bind({})(value, None)
    return None


def _follow_from_parent(fields: Iterable[FieldPlan]) -> bool:
    return all(field.follows_from_parent for field in fields)


def _reusable_rows(definition: GraphQLField, selections: dict[str, SelectionPlan]) -> SelectionPlan | None:
    match get_nullable_type(definition.type):
        case GraphQLList(of_type=GraphQLNonNull(of_type=GraphQLObjectType(name=name))):
            selection = selections[name]
            others = [field for field in selection.fields if not field.resolve_column]
            below = [
                each for field in selection.by_column for part in field.selections.values() for each in part.fields
            ]
            return selection if _follow_from_parent(others + below) else None
    return None


def _own_cache(name: str, source: StrawberryField | None, agents: list[ValueNode]) -> Cache:
    """A field with permission classes or other extensions is never cached, since they must run for each caller."""
    if name == "__typename":
        return Cache.BY_BOARD_VERSION
    if source is None or source.extensions or any(isinstance(value, StringValueNode) for value in agents):
        return Cache.NEVER
    return hints_of(source).cache


def _most_entries(parent: GraphQLObjectType, definition: GraphQLField, declared: int | None) -> int | None:
    if "first" in definition.args or parent.name.endswith("Connection"):
        return None
    # A list of scalars is one value of its row. Introspection's lists are counted by the executor as it meets them.
    is_one_row = is_leaf_type(get_named_type(definition.type)) or is_introspection_type(parent)
    return declared or (1 if is_one_row else MAX_SIZE)


def _page_sizes(definition: GraphQLField, node: FieldNode) -> tuple[int | str, ...] | None:
    if "first" not in definition.args:
        return None
    given = (argument.value for argument in node.arguments or () if argument.name.value in ("first", "last"))
    return tuple(
        value.name.value if isinstance(value, VariableNode) else int(value.value)
        for value in given
        if isinstance(value, VariableNode | IntValueNode)
    )
