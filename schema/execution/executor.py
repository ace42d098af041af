"""Runs a plan breadth first.

A field is completed for all of its parent objects at once, as a column. So a page of 100 cards costs a few calls for
each field rather than for each value, arguments are built once, and a column's loads reach the database together.
A value that failed travels in its column as a FieldFailure, up to the nearest place that may be null.
"""

import asyncio
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import Any, cast

from graphql import (
    GraphQLError,
    GraphQLLeafType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    GraphQLResolveInfo,
    GraphQLSchema,
    ResponsePath,
    VariableValues,
    default_type_resolver,
    get_argument_values,
)
from graphql.pyutils import is_awaitable, is_iterable
from msgspec import Raw, Struct

from wakeboard.models.errors import BadInput
from wakeboard.schema.context import Context
from wakeboard.schema.execution.cache import ResultCache
from wakeboard.schema.execution.documents import Document
from wakeboard.schema.execution.errors import Error, describe, over_limit
from wakeboard.schema.execution.leaves import Column
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.plan import FieldPlan, OperationPlan, SelectionPlan, row_class
from wakeboard.schema.execution.strawberry_internals import Resolve
from wakeboard.web.encoding import encode

MOST_ERRORS = 100

Paths = Callable[[int], ResponsePath | None]
"""Where a column's nth value goes in the answer. It is called only for an error, or if a resolver asks."""


@dataclass(slots=True)
class Operation:
    """A request that is ready to run."""

    schema: GraphQLSchema
    document: Document
    plan: OperationPlan
    variables: VariableValues
    kind: str
    # As the request gave them.
    inputs: dict[str, Any]
    extensions: dict[str, Any] | None

    def variables_key(self, names: tuple[str, ...]) -> bytes:
        """Equal for two requests only if they gave these variables the same values."""
        coerced = self.variables.coerced
        return repr([coerced.get(name, ...) for name in names]).encode() if names else b""


@dataclass(slots=True)
class FieldFailure:
    cause: Exception
    field: FieldPlan
    path: ResponsePath


class ValueInfo(Struct, gc=False):
    """graphql-core's `info` for one value of a column. Most resolvers read only `context`, so the rest is lazy."""

    context: Context
    request: Operation
    field: FieldPlan
    paths: Paths
    index: int

    @property
    def operation_extensions(self) -> dict[str, Any] | None:
        return self.request.extensions

    def __getattr__(self, name: str) -> Any:
        request, field, nothing = self.request, self.field, cast(Any, None)
        whole = GraphQLResolveInfo(
            field.nodes[0].name.value,
            field.nodes,
            field.definition.type,
            field.parent,
            cast(ResponsePath, self.paths(self.index)),
            request.schema,
            request.document.fragments,
            None,
            request.document.operation,
            cast(Any, request.variables.coerced),  # A plain dict, as Strawberry's own executor gives.
            self.context,
            is_awaitable,
            None,
            nothing,
        )
        return getattr(whole, name)


class Execution:
    """One run of an operation, or of some events of a subscription."""

    def __init__(
        self, operation: Operation, context: Context, limits: Limits, board_cache: ResultCache[bytes] | None = None
    ) -> None:
        self._operation = operation
        self._context = context
        context.field_names = operation.document.field_names
        context.rendering = None
        self._limits = limits
        self._board_cache = board_cache
        self._bytes = self._rows = 0
        # Each call with its parent, which must stay alive for as long as its id is in the key.
        self._calls: dict[tuple[int, str, int], tuple[Any, asyncio.Future[Any]]] = {}
        self._failures = 0
        self._nulled: list[FieldFailure] = []

    async def query(self) -> bytes:
        [data] = await self._objects(self._operation.plan.root, [None], _root)
        return _encode_result(data, self._nulled)

    async def mutation(self) -> bytes:
        data = {}
        for field in self._operation.plan.root.fields:
            [value] = await self._column(field, [None], _root)
            if isinstance(value, FieldFailure):
                return _encode_result(value, self._nulled)
            data[field.key] = value
            self._calls.clear()  # The next mutation may change what these found.
        return _encode_result(data, self._nulled)

    def subscribe(self, field: FieldPlan) -> Any:
        """Calls a subscription's resolver, which returns its source of events or an awaitable of that."""
        [info] = self._infos(field, 1, _below(_root, field))
        return self._resolver(field, 1)(None, info)

    async def events(self, field: FieldPlan, events: Column) -> list[str]:
        """A result for each event. Their paths are equal, so a failure is matched to its event by identity."""
        roots = [ResponsePath(None, field.key, field.parent.name) for _ in events]
        values = await self._complete(field, field.definition.type, events, roots.__getitem__)
        return [
            _encode_result(
                value if isinstance(value, FieldFailure) else {field.key: value},
                [failure for failure in self._nulled if _first_step(failure.path) is root],
            ).decode()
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
        columns: list[Any] = []
        waiting: list[tuple[int, FieldPlan]] = []
        for field in selection.fields:
            column = None
            if field.read and field.serialize:
                try:
                    column = field.serialize(list(map(field.read, sources)))
                except Exception:
                    column = await self._column(field, sources, paths)
                else:
                    if count > 1:
                        self._count_bytes(len(encode(column)))
            elif not (field.is_async or field.cacheable):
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
            return [_first_failure(values) or row for row, *values in zip(rows, *columns, strict=True)]
        return rows

    async def _resolve_together(
        self, columns: list[Any], waiting: list[tuple[int, FieldPlan]], sources: Column, paths: Paths
    ) -> None:
        """Resolves the fields that are async or cacheable concurrently, and puts their values in `columns`."""
        work, variables = [], self._operation.variables.coerced
        for index, field in waiting:
            names_agent = field.agent_variables and any(variables.get(v) is not None for v in field.agent_variables)
            if self._board_cache and field.cacheable and len(sources) == 1 and not names_agent:
                key = (
                    self._operation.variables_key(field.variables),
                    field.id,
                    sources[0].id,
                    self._context.caller.rights,
                )
                cached = self._board_cache.get(key)
                if cached and cached.text and cached.stamp == sources[0].version:
                    columns[index] = self._from_cache(cached.text)
                else:
                    work.append((index, self._resolve_and_cache(self._board_cache, key, field, sources[0], paths)))
            else:
                work.append((index, self._column(field, sources, paths)))
        if len(work) == 1:
            columns[work[0][0]] = await work[0][1]
        elif work:
            for (index, _), column in zip(work, await asyncio.gather(*(job for _, job in work)), strict=True):
                columns[index] = column

    async def _resolve_and_cache(
        self, cache: ResultCache[bytes], key: tuple[Any, ...], field: FieldPlan, board: Any, paths: Paths
    ) -> Column:
        """The board came from its resolver during this request, so its version and the caller's rights are current."""
        cached = cache.get(key)
        if cached and cached.stamp == board.version:
            if cached.pending:
                await cached.pending.wait()
            if cached.text:
                return self._from_cache(cached.text)
        result, failures = cache.promise(key, len(key[0]), board.version), self._failures
        try:
            column = await self._column(field, [board], paths)
            if self._failures != failures:
                return column
            result.text = encode(column[0])
            return [Raw(result.text)]
        finally:
            cache.settle(key, result)

    def _from_cache(self, text: bytes) -> Column:
        self._count_bytes(len(text))
        return [Raw(text)]

    async def _column(self, field: FieldPlan, sources: Column, paths: Paths) -> Column:
        paths = _below(paths, field)
        try:
            if field.read:
                values = _each(field.read, sources)
            else:
                values = _each(self._resolver(field, len(sources)), sources, self._infos(field, len(sources), paths))
        except Exception as error:
            values = [error] * len(sources)
        if len(values) == 1:
            if _awaitable(values[0]):
                try:
                    values[0] = await values[0]
                except Exception as error:
                    values[0] = error
        elif any(map(_awaitable, values)):
            await _await_all(values)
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
                    field, type_, [values[n] for n in present], _paths_of(paths, present)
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
        column = [TypeError(v) if isinstance(v, GraphQLError) else v for v in _each(type_.coerce_output_value, values)]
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
        return [_first_failure(items) or items for items in column] if self._failures else column

    async def _abstract(self, field: FieldPlan, type_: Any, values: Column, paths: Paths) -> Column:
        type_of, infos = type_.resolve_type or default_type_resolver, self._infos(field, len(values), paths)
        column = _each(lambda value, info: field.selections[cast(str, type_of(value, info, type_))], values, infos)
        groups: dict[SelectionPlan, list[int]] = {}
        for n, selection in enumerate(column):
            if isinstance(selection, Exception):
                column[n] = self._fail(TypeError(selection), field, paths(n))
            else:
                groups.setdefault(selection, []).append(n)
        for selection, members in groups.items():
            rows = await self._objects(selection, [values[n] for n in members], _paths_of(paths, members))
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


def _encode_result(data: object, nulled: list[FieldFailure]) -> bytes:
    if isinstance(data, FieldFailure):
        nulled = [data, *nulled]
        data = None
    if not nulled:
        return encode({"data": data})
    # A load that fails hands one exception to all who waited for it: log that once.
    described: dict[Exception, Error] = {}
    errors = []
    for failure in nulled[:MOST_ERRORS]:
        if failure.cause not in described:
            described[failure.cause] = describe(failure.cause)
        located = GraphQLError("", failure.field.nodes, path=failure.path.as_list()).formatted
        errors.append({**located, **described[failure.cause]})
    return encode({"data": data, "errors": errors})


def _first_step(path: ResponsePath) -> ResponsePath:
    return _first_step(path.prev) if path.prev else path


def _below(paths: Paths, field: FieldPlan) -> Paths:
    return lambda n: ResponsePath(paths(n), field.key, field.parent.name)


def _root(_: int) -> None:
    return None


def _paths_of(paths: Paths, members: list[int]) -> Paths:
    return lambda n: paths(members[n])


def _each(function: Callable[..., Any], *columns: Column) -> Column:
    """The function's result for each row of the columns, or the exception that it raised."""
    results: Column = []
    calls = map(function, *columns)  # It goes on with the next row after an exception.
    while len(results) < len(columns[0]):
        try:
            results.extend(calls)
            if len(results) < len(columns[0]):
                raise RuntimeError("A resolver raised StopIteration")
        except Exception as error:
            results.append(error)
    return results


async def _await_all(values: Column) -> None:
    """Replaces each awaitable with its result. They run concurrently, without a callback each as in `gather`."""
    pending = {n: asyncio.ensure_future(value) for n, value in enumerate(values) if _awaitable(value)}
    try:
        for n, future in pending.items():
            try:
                values[n] = await future
            except Exception as error:
                values[n] = error
    except asyncio.CancelledError:
        for future in pending.values():
            future.cancel()
        raise


def _awaitable(value: object) -> bool:
    return hasattr(value, "__await__")


def _first_failure(values: Column) -> FieldFailure | None:
    return next((value for value in values if isinstance(value, FieldFailure)), None)
