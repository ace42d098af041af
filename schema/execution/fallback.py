"""Runs an operation with Strawberry's own executor, for what ours cannot do: schema extensions and custom directives.

The operation has already passed the limits on documents and rows. Nothing is cached or shared here.
"""

from contextlib import aclosing
from typing import Any

import strawberry

from wakeboard.schema.context import Context
from wakeboard.schema.execution.errors import Rejected, describe
from wakeboard.schema.execution.limits import Limits
from wakeboard.schema.execution.operation import Operation
from wakeboard.schema.execution.results import MOST_ERRORS
from wakeboard.schema.execution.strawberry_internals import PreExecutionError
from wakeboard.schema.execution.subscriber import Deliver
from wakeboard.schema.execution.waiting_room import WaitingRoom
from wakeboard.web.encoding import encode


async def execute(schema: strawberry.Schema, operation: Operation, context: Context, limits: Limits) -> bytes:
    return _encoded(await schema.execute(**_request(operation, context)), limits)


async def stream(
    schema: strawberry.Schema,
    operation: Operation,
    context: Context,
    limits: Limits,
    waiting_room: WaitingRoom,
    deliver: Deliver,
) -> None:
    async with aclosing(await schema.subscribe(**_request(operation, context))) as results:
        async for result in results:
            context.rendering = None
            await waiting_room.wait(context, holding=(results, result.data))
            await deliver(_encoded(result, limits))


def _request(operation: Operation, context: Context) -> dict[str, Any]:
    name = operation.document.operation.name
    return {
        "query": operation.document.text,
        "operation_name": name and name.value,
        "variable_values": operation.inputs,
        "operation_extensions": operation.extensions,
        "context_value": context,
    }


def _encoded(result: Any, limits: Limits) -> bytes:
    """Raises Rejected if the operation was refused as a whole, or its subscription's source failed."""
    failures = (result.errors or [])[:MOST_ERRORS]
    errors = [{**error.formatted, **describe(error.original_error or error)} for error in failures]
    if errors and (isinstance(result, PreExecutionError) or (result.data is None and not failures[0].path)):
        raise Rejected(errors)
    optional = {"errors": errors, "extensions": result.extensions}
    text = encode({"data": result.data, **{key: value for key, value in optional.items() if value}})
    limits.check_answer(len(text))
    return text
