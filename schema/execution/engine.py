"""Prepares, executes and streams operations. Knows nothing of HTTP or sockets."""

from collections.abc import Awaitable, Hashable
from operator import attrgetter
from typing import Any

import strawberry
from cachetools import LRUCache
from graphql import GraphQLError

from wakeboard.models.errors import BadInput
from wakeboard.models.storage.semaphores import SemaphorePerKey
from wakeboard.schema.context import Context
from wakeboard.schema.execution import fallback
from wakeboard.schema.execution.batches import Batches
from wakeboard.schema.execution.broadcast import Broadcaster
from wakeboard.schema.execution.cache import AnswerCache, store_if_small
from wakeboard.schema.execution.cached_query import CachedQuery
from wakeboard.schema.execution.documents import Document, read_document
from wakeboard.schema.execution.errors import Rejected, over_limit
from wakeboard.schema.execution.executor import Execution
from wakeboard.schema.execution.limits import MEGABYTE, Limits
from wakeboard.schema.execution.operation import Operation
from wakeboard.schema.execution.plan import OperationPlan, Planner
from wakeboard.schema.execution.strawberry_internals import changes_execution, graphql_schema
from wakeboard.schema.execution.subscriber import RENDERINGS_A_CALLER, Deliver, Subscriber
from wakeboard.schema.execution.waiting_room import WaitingRoom


class Engine:
    """Uses our own executor, unless the schema or the document needs something that only Strawberry's does."""

    def __init__(self, schema: strawberry.Schema, limits: Limits) -> None:
        self._schema = schema
        self._limits = limits
        self._needs_strawberry = changes_execution(schema)
        self._documents: LRUCache[Hashable, Document] = LRUCache(16 * MEGABYTE, attrgetter("weight"))
        self._plans: LRUCache[Hashable, OperationPlan] = LRUCache(24 * MEGABYTE, attrgetter("weight"))
        self._answers = AnswerCache(40 * MEGABYTE)
        self._broadcaster = Broadcaster()
        self._waiting_room = WaitingRoom(limits)
        self._renderings = SemaphorePerKey(RENDERINGS_A_CALLER)

    def has_cached(self, text: str, operation_name: str | None) -> bool:
        return (text, operation_name) in self._documents

    def prepare(
        self, text: str, operation_name: str | None, inputs: dict[str, Any], extensions: dict[str, Any] | None = None
    ) -> Operation:
        """Raises Rejected if the request is invalid or over a limit."""
        types, limits = graphql_schema(self._schema), self._limits
        try:
            document = self._documents[text, operation_name]
        except KeyError:
            document = read_document(types, text, operation_name, limits)
            store_if_small(self._documents, (text, operation_name), document)

        variables = document.variables.coerce(inputs)
        if isinstance(variables, list):
            raise Rejected.by_graphql(BadInput.code, variables)
        key = (document, *map(variables.coerced.get, document.directive_variables))
        try:
            plan = self._plans[key]
        except KeyError:
            try:
                plan = store_if_small(self._plans, key, Planner(self._schema, document, variables, limits).plan())
            except GraphQLError as error:
                raise Rejected.by_graphql(BadInput.code, [error]) from None

        if plan.most_rows > limits.rows and (rows := plan.root.rows(variables.coerced, every_list=True)) > limits.rows:
            raise over_limit(
                f"These lists may hold {rows} rows, and the limit is {limits.rows}. "
                "Give them a smaller `first`, or nest fewer of them."
            )
        return Operation(types, document, plan, variables, document.operation.operation.value, inputs, extensions)

    def execute(self, operation: Operation, context: Context) -> Awaitable[bytes]:
        """The encoded result of a query or a mutation."""
        if self._needs_strawberry or operation.document.has_custom_directives:
            return fallback.execute(self._schema, operation, context, self._limits)
        if operation.kind == "mutation":
            return Execution(operation, context, self._limits).mutation()
        return CachedQuery(operation, context, self._limits, self._answers).query()

    async def stream(self, operation: Operation, context: Context, deliver: Deliver) -> None:
        """Delivers a subscription's results until its source ends or raises."""
        if self._needs_strawberry or operation.document.has_custom_directives:
            await fallback.stream(self._schema, operation, context, self._limits, self._waiting_room, deliver)
            return
        subscriber = Subscriber(operation, context, self._limits, self._renderings[context.caller.id], deliver)
        source = await subscriber.open_source()
        if isinstance(source, Batches):
            await self._broadcaster.stream(subscriber, source)
        else:
            await subscriber.stream(source, self._waiting_room)
