"""Helpers for a column: the values of one field for many parent objects."""

import asyncio
from collections.abc import Callable
from typing import Any

from graphql import ResponsePath

from wakeboard.schema.context import Context
from wakeboard.schema.execution.leaves import Column
from wakeboard.schema.execution.plan import FieldPlan

Paths = Callable[[int], ResponsePath | None]
"""Where a column's nth value goes in the answer. It is called only for an error, or if a resolver asks."""


def first_step(path: ResponsePath) -> ResponsePath:
    return first_step(path.prev) if path.prev else path


def below(paths: Paths, field: FieldPlan) -> Paths:
    return lambda n: ResponsePath(paths(n), field.key, field.parent.name)


def root_path(_: int) -> None:
    return None


def paths_of(paths: Paths, members: list[int]) -> Paths:
    return lambda n: paths(members[n])


def each(function: Callable[..., Any], *columns: Column) -> Column:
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


async def await_all(values: Column) -> None:
    """Replaces each awaitable with its result. They run concurrently, without a callback each as in `gather`."""
    pending = {n: asyncio.ensure_future(value) for n, value in enumerate(values) if is_pending(value)}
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


def is_pending(value: object) -> bool:
    return hasattr(value, "__await__")


async def resolve_columns(fields: list[FieldPlan], sources: Column, context: Context) -> dict[FieldPlan, Column]:
    """What each field's column resolver gives. All are called before any is awaited, so they share a statement."""
    columns: Column = []
    for field in fields:
        assert field.resolve_column
        try:
            columns.append(field.resolve_column(sources, context))
        except Exception as error:
            columns.append(error)
    if any(map(is_pending, columns)):
        await await_all(columns)
    return {
        field: [column] * len(sources) if isinstance(column, Exception) else column
        for field, column in zip(fields, columns, strict=True)
    }
