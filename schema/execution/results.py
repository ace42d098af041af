"""Encodes an operation's result, with an error for each value that failed."""

from dataclasses import dataclass

from graphql import GraphQLError, ResponsePath

from wakeboard.schema.execution.errors import Error, describe
from wakeboard.schema.execution.leaves import Column
from wakeboard.schema.execution.plan import FieldPlan
from wakeboard.web.encoding import encode

MOST_ERRORS = 100


@dataclass(slots=True)
class FieldFailure:
    cause: Exception
    field: FieldPlan
    path: ResponsePath


def encode_result(data: object, nulled: list[FieldFailure]) -> bytes:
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


def first_failure(values: Column) -> FieldFailure | None:
    return next((value for value in values if isinstance(value, FieldFailure)), None)
