"""Runs a plan breadth first.

A field is completed for all of its parent objects at once, as a column. So a page of 100 cards costs a few calls for
each field rather than for each value, arguments are built once, and a column's loads reach the database together.
A value that failed travels in its column as a FieldFailure, up to the nearest place that may be null.
"""

import asyncio
from bisect import bisect_right
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any, cast

from graphql import (
    GraphQLError,
    GraphQLLeafType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    ResponsePath,
    default_type_resolver,
    get_argument_values,
)
from graphql.pyutils import is_iterable

from wakeboard.models.errors import BadInput
from wakeboard.schema.context import Context
from wakeboard.schema.execution.columns import (
    Paths,
    await_all,
    below,
    each,
    first_step,
    is_pending,
    paths_of,
    resolve_columns,
    root_path,
)
from wakeboard.schema.execution.errors import over_limit
from wakeboard.schema.execution.leaves import Column
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.operation import Operation, ValueInfo
from wakeboard.schema.execution.plan import FieldPlan, SelectionPlan, row_class
from wakeboard.schema.execution.results import FieldFailure, encode_result, first_failure
from wakeboard.schema.execution.strawberry_internals import Resolve
from wakeboard.web.encoding import encode


class Execution:
    """One run of an operation, or of some events of a subscription."""

    def __init__(self, operation: Operation, context: Context, limits: Limits) -> None:
        self._operation = operation
        self._context = context
        context.field_names = operation.document.field_names
        context.rendering = None
        self._limits = limits
        self._bytes = self._rows = 0
        # Each call with its parent, which must stay alive for as long as its id is in the key.
        self._calls: dict[tuple[int, str, int], tuple[Any, asyncio.Future[Any]]] = {}
        self._failures = 0
        self._nulled: list[FieldFailure] = []

    async def query(self) -> bytes:
        [data] = await self._objects(self._operation.plan.root, [None], root_path)
        return encode_result(data, self._nulled)

    async def mutation(self) -> bytes:
        data = {}
        for field in self._operation.plan.root.fields:
            [value] = await self._column(field, [None], root_path)
            if isinstance(value, FieldFailure):
                return encode_result(value, self._nulled)
            data[field.key] = value
            self._calls.clear()  # The next mutation may change what these found.
        return encode_result(data, self._nulled)

    def subscribe(self, field: FieldPlan) -> Any:
        """Calls a subscription's resolver, which returns its source of events or an awaitable of that."""
        [info] = self._infos(field, 1, below(root_path, field))
        return self._resolver(field, 1)(None, info)

    async def events(self, field: FieldPlan, events: Column) -> list[bytes]:
        """A result for each event. Their paths are equal, so a failure is matched to its event by identity."""
        roots = [ResponsePath(None, field.key, field.parent.name) for _ in events]
        values = await self._complete(field, field.definition.type, events, roots.__getitem__)
        return [
            encode_result(
                value if isinstance(value, FieldFailure) else {field.key: value},
                [failure for failure in self._nulled if first_step(failure.path) is root],
            )
            for root, value in zip(roots, values, strict=True)
        ]

    def _resolver(self, field: FieldPlan, parents: int) -> Resolve:
        try:
            arguments = get_argument_values(field.definition, field.nodes[0], self._operation.variables)
            resolve = field.bind(arguments)
        except GraphQLError as error:
            raise BadInput(error.message) from None
        if field.shares_calls and (parents > 1 or id(field.definition) in self._operation.plan.repeated):
            return partial(self._call_once, resolve, id(field.definition), repr(arguments))
        return resolve

    def _call_once(self, resolve: Resolve, definition: int, arguments: str, source: Any, info: ValueInfo) -> Any:
        """Records that were loaded together are the same object, such as the board of each card on a page."""
        key = (definition, arguments, id(source))
        if key not in self._calls:
            self._calls[key] = source, asyncio.ensure_future(resolve(source, info))
        return self._calls[key][1]

    async def _objects(self, selection: SelectionPlan, sources: Column, paths: Paths) -> Column:
        count = len(sources)
        if count > 1:
            self._count_bytes(count * selection.key_bytes)
        resolved = await resolve_columns(selection.by_column, sources, self._context) if selection.by_column else None
        columns: list[Any] = []
        waiting: list[tuple[int, FieldPlan]] = []
        for field in selection.fields:
            column = None
            if count == 1:
                try:
                    if field.read:
                        columns.append([field.complete_one(field.read(sources[0]))])
                        continue
                    if resolved and field in resolved:
                        columns.append([field.complete_one(resolved[field][0])])
                        continue
                except Exception:
                    pass  # The columns below can deal with any value.
            if field.read and field.serialize:
                try:
                    column = field.serialize(list(map(field.read, sources)))
                except Exception:
                    column = await self._column(field, sources, paths)
                else:
                    if count > 1:
                        self._count_bytes(len(encode(column)))
            elif resolved and field in resolved:
                column = await self._complete(field, field.definition.type, resolved[field], below(paths, field))
            elif not field.is_async:
                column = await self._column(field, sources, paths)
            else:
                waiting.append((len(columns), field))
            columns.append(column)

        if waiting:
            await self._resolve_together(columns, waiting, sources, paths)
        if not columns:
            return [{}] * count
        rows: Column = list(map(row_class(selection.keys), *columns))
        if self._failures:
            return [first_failure(values) or row for row, *values in zip(rows, *columns, strict=True)]
        return rows

    async def _resolve_together(
        self, columns: list[Any], waiting: list[tuple[int, FieldPlan]], sources: Column, paths: Paths
    ) -> None:
        """Resolves the async fields concurrently, and puts their values in `columns`."""
        if len(waiting) == 1:
            [(index, field)] = waiting
            columns[index] = await self._column(field, sources, paths)
            return
        found = await asyncio.gather(*(self._column(field, sources, paths) for _, field in waiting))
        for (index, _), column in zip(waiting, found, strict=True):
            columns[index] = column

    async def _column(self, field: FieldPlan, sources: Column, paths: Paths) -> Column:
        paths = below(paths, field)
        try:
            if field.read:
                values = each(field.read, sources)
            else:
                values = each(self._resolver(field, len(sources)), sources, self._infos(field, len(sources), paths))
        except Exception as error:
            values = [error] * len(sources)
        if len(values) == 1:
            if is_pending(values[0]):
                try:
                    values[0] = await values[0]
                except Exception as error:
                    values[0] = error
        elif any(map(is_pending, values)):
            await await_all(values)
        return await self._complete(field, field.definition.type, values, paths)

    async def _complete(self, field: FieldPlan, type_: Any, values: Column, paths: Paths) -> Column:
        required = isinstance(type_, GraphQLNonNull)
        if required:
            type_ = type_.of_type
        present = [n for n, value in enumerate(values) if value is not None and not isinstance(value, Exception)]
        if len(present) == len(values):
            column = await self._complete_present(field, type_, values, paths) if values else values
        else:
            column = [
                self._fail(value, field, paths(n)) if isinstance(value, Exception) else None
                for n, value in enumerate(values)
            ]
            if present:
                completed = await self._complete_present(
                    field, type_, [values[n] for n in present], paths_of(paths, present)
                )
                for n, value in zip(present, completed, strict=True):
                    column[n] = value
            if required:
                missing = TypeError(f"{field.parent.name}.{field.nodes[0].name.value} may not be null")
                column = [self._fail(missing, field, paths(n)) if v is None else v for n, v in enumerate(column)]
        if self._failures and not required:
            self._nulled += (value for value in column if isinstance(value, FieldFailure))
            return [None if isinstance(value, FieldFailure) else value for value in column]
        return column

    def _complete_present(self, field: FieldPlan, type_: Any, values: Column, paths: Paths) -> Any:
        """Returns the coroutine that completes values of this type, none of them null."""
        if isinstance(type_, GraphQLObjectType):
            return self._objects(field.selections[type_.name], values, paths)
        if isinstance(type_, GraphQLList):
            return self._lists(field, type_.of_type, values, paths)
        if field.selections:
            return self._abstract(field, type_, values, paths)
        return self._leaves(field, type_, values, paths)

    async def _leaves(self, field: FieldPlan, type_: GraphQLLeafType, values: Column, paths: Paths) -> Column:
        # A value that does not fit its type is our fault, so graphql-core's message about it is not for the client.
        column = [TypeError(v) if isinstance(v, GraphQLError) else v for v in each(type_.coerce_output_value, values)]
        if len(column) > 1:
            self._count_bytes(len(encode([value for value in column if not isinstance(value, Exception)])))
        return [self._fail(v, field, paths(n)) if isinstance(v, Exception) else v for n, v in enumerate(column)]

    async def _lists(self, field: FieldPlan, item_type: Any, values: Column, paths: Paths) -> Column:
        not_a_list = [TypeError(f"{field.parent.name}.{field.nodes[0].name.value} must be a list")]
        lists = [list(value) if is_iterable(value) else not_a_list for value in values]
        starts = list(accumulate(map(len, lists), initial=0))
        if field.selections:
            self._count_rows(starts[-1])

        def item_paths(n: int) -> ResponsePath:
            owner = bisect_right(starts, n) - 1
            return ResponsePath(paths(owner), n - starts[owner], None)

        items = await self._complete(field, item_type, list(chain.from_iterable(lists)), item_paths)
        column = [items[start:end] for start, end in pairwise(starts)]
        return [first_failure(items) or items for items in column] if self._failures else column

    async def _abstract(self, field: FieldPlan, type_: Any, values: Column, paths: Paths) -> Column:
        type_of, infos = type_.resolve_type or default_type_resolver, self._infos(field, len(values), paths)
        column = each(lambda value, info: field.selections[cast(str, type_of(value, info, type_))], values, infos)
        groups: dict[SelectionPlan, list[int]] = {}
        for n, selection in enumerate(column):
            if isinstance(selection, Exception):
                column[n] = self._fail(TypeError(selection), field, paths(n))
            else:
                groups.setdefault(selection, []).append(n)
        for selection, members in groups.items():
            rows = await self._objects(selection, [values[n] for n in members], paths_of(paths, members))
            for n, row in zip(members, rows, strict=True):
                column[n] = row
        return column

    def _infos(self, field: FieldPlan, count: int, paths: Paths) -> list[ValueInfo]:
        return [ValueInfo(self._context, self._operation, field, paths, n) for n in range(count)]

    def _count_bytes(self, size: int) -> None:
        self._bytes += size
        self._limits.check_answer(self._bytes)

    def _count_rows(self, rows: int) -> None:
        """For lists whose length no plan can know, such as introspection's. Their entries are not yet resolved."""
        self._rows += rows
        if self._rows > self._limits.rows:
            raise over_limit(f"An answer's lists may hold at most {self._limits.rows} rows. Nest fewer of them.")

    def _fail(self, cause: Exception, field: FieldPlan, path: Any) -> FieldFailure:
        self._failures += 1
        return FieldFailure(cause, field, path)
