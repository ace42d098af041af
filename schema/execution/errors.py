"""What a client is told when something goes wrong."""

import logging
from collections.abc import Iterable
from typing import Any, Self

from graphql import GraphQLError
from strawberry.exceptions import StrawberryGraphQLError

from wakeboard.models.errors import BadInput, Forbidden, Problem

log = logging.getLogger("wakeboard.graphql")

Error = dict[str, Any]

BAD_REQUEST = "BAD_REQUEST"
PARSE_FAILED = "GRAPHQL_PARSE_FAILED"
VALIDATION_FAILED = "GRAPHQL_VALIDATION_FAILED"
LIMIT_EXCEEDED = "LIMIT_EXCEEDED"
INTERNAL = "INTERNAL"


class Rejected(Exception):
    """An operation that ends with errors and no data."""

    def __init__(self, errors: list[Error]) -> None:
        super().__init__(errors[0]["message"])
        self.errors = errors
        self.code: str = errors[0]["extensions"]["code"]

    @classmethod
    def because(cls, code: str, message: str) -> Self:
        return cls([{"message": message, "extensions": {"code": code}}])

    @classmethod
    def by_graphql(cls, code: str, errors: Iterable[GraphQLError]) -> Self:
        return cls([{**error.formatted, "extensions": {"code": code}} for error in errors])

    @classmethod
    def of(cls, cause: Exception) -> "Rejected":
        return cause if isinstance(cause, Rejected) else cls([describe(cause)])


def over_limit(message: str) -> Rejected:
    return Rejected.because(LIMIT_EXCEEDED, message)


def describe(cause: Exception) -> Error:
    """A Problem or a GraphQLError, such as a permission class raises, is for the client. Anything else is logged."""
    if isinstance(cause, Problem):
        return {"message": str(cause), "extensions": {"code": cause.code}}
    if isinstance(cause, GraphQLError):
        code = Forbidden.code if isinstance(cause, StrawberryGraphQLError) else BadInput.code
        return {"message": cause.message, "extensions": {"code": code, **(cause.extensions or {})}}
    log.error("A GraphQL operation failed", exc_info=cause)
    return {"message": "Internal error. The server's log has the cause.", "extensions": {"code": INTERNAL}}
