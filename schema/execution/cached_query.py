"""Runs a query like any other, except where the cache has a part of its answer."""

from collections.abc import Coroutine
from functools import partial
from typing import Any

from graphql import ResponsePath
from msgspec import Raw

from wakeboard.models.storage.paging import VersionedRows
from wakeboard.schema.context import Context
from wakeboard.schema.execution.cache import AnswerCache
from wakeboard.schema.execution.columns import Paths
from wakeboard.schema.execution.executor import Execution
from wakeboard.schema.execution.leaves import Column
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.operation import Operation
from wakeboard.schema.execution.plan import FieldPlan, SelectionPlan
from wakeboard.schema.execution.results import first_failure
from wakeboard.web.encoding import encode


class CachedQuery(Execution):
    def __init__(self, operation: Operation, context: Context, limits: Limits, cache: AnswerCache) -> None:
        super().__init__(operation, context, limits)
        self._cache = cache

    def _column(self, field: FieldPlan, sources: Column, paths: Paths) -> Coroutine[Any, Any, Column]:
        variables = self._operation.variables.coerced
        if field.cacheable and len(sources) == 1 and all(variables.get(name) is None for name in field.agent_variables):
            return self._part_of_board(field, sources[0], paths)
        return super()._column(field, sources, paths)

    async def _part_of_board(self, field: FieldPlan, board: Any, paths: Paths) -> Column:
        """The board came from its resolver during this request, so its version and the caller's rights are current."""
        variables = self._operation.variables_key(field.variables)
        key = variables, field.id, board.id, self._context.caller.rights
        make = partial(self._encoded, field, board, paths)
        value, is_new = await self._cache.answer(key, len(variables), board.version, make)
        if not is_new:
            self._count_bytes(len(value))
        return [value]

    async def _encoded(self, field: FieldPlan, board: Any, paths: Paths) -> Any:
        """The field's value as JSON, or as it is if anything failed meanwhile, so that it is not kept."""
        failures = self._failures
        [value] = await super()._column(field, [board], paths)
        return Raw(encode(value)) if self._failures == failures else value

    def _lists(self, field: FieldPlan, item_type: Any, values: Column, paths: Paths) -> Coroutine[Any, Any, Column]:
        if field.reusable_rows and len(values) == 1 and isinstance(values[0], VersionedRows):
            return self._page(field, field.reusable_rows, values[0], paths)
        return super()._lists(field, item_type, values, paths)

    async def _page(self, field: FieldPlan, selection: SelectionPlan, rows: VersionedRows[Any], paths: Paths) -> Column:
        """Resolves and encodes only the rows whose versions differ from this page's last reading."""
        self._count_rows(len(rows))
        page_key = field.id, rows.page, self._context.caller.rights
        column: Column = list(map(self._cache.rows(page_key).get, rows.versions))
        changed = [n for n, text in enumerate(column) if text is None]
        self._count_bytes(sum(map(len, filter(None, column))))
        if not changed:
            return [column]

        failures = self._failures
        made = await self._objects(
            selection, [rows[n] for n in changed], lambda n: ResponsePath(paths(0), changed[n], None)
        )
        is_sound = self._failures == failures
        for n, row in zip(changed, made, strict=True):
            column[n] = Raw(encode(row)) if is_sound else row
        if not is_sound:
            return [first_failure(column) or column]
        self._cache.keep_rows(page_key, dict(zip(rows.versions, column, strict=True)))
        return [column]
