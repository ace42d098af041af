"""A request that is ready to run, and what its resolvers are told about it."""

from dataclasses import dataclass
from typing import Any, cast

from graphql import GraphQLResolveInfo, GraphQLSchema, ResponsePath, VariableValues
from graphql.pyutils import is_awaitable
from msgspec import Struct

from wakeboard.schema.context import Context
from wakeboard.schema.execution.columns import Paths
from wakeboard.schema.execution.documents import Document
from wakeboard.schema.execution.plan import FieldPlan, OperationPlan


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


class ValueInfo(Struct, gc=False):
    """graphql-core's `info` for one value of a column. Most resolvers read only `context`, so the rest is lazy."""

    context: Context
    request: Operation
    field: FieldPlan
    paths: Paths
    index: int

    @property
    def field_name(self) -> str:
        return self.field.nodes[0].name.value

    @property
    def operation_extensions(self) -> dict[str, Any] | None:
        return self.request.extensions

    def __getattr__(self, name: str) -> Any:
        request, field, nothing = self.request, self.field, cast(Any, None)
        whole = GraphQLResolveInfo(
            self.field_name,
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
