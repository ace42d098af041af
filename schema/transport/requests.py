"""Reads a GraphQL request, whichever way it came."""

from typing import Any
from urllib.parse import parse_qsl

import msgspec

from wakeboard.schema.execution import Limits, Rejected
from wakeboard.schema.execution.errors import BAD_REQUEST
from wakeboard.web.encoding import decode


class Request(msgspec.Struct, rename="camel"):
    query: str
    operation_name: str | None = None
    variables: dict[str, Any] | None = None
    extensions: dict[str, Any] | None = None


def from_body(body: bytes, limits: Limits) -> Request:
    try:
        return msgspec.convert(decode(body, limits.json_depth), Request)
    except ValueError as error:
        raise _malformed(error) from None


def from_query_string(query_string: bytes, limits: Limits) -> Request:
    try:
        parameters: dict[str, Any] = dict(parse_qsl(query_string.decode(), errors="strict"))
        for name in parameters.keys() & {"variables", "extensions"}:
            parameters[name] = decode(parameters[name].encode(), limits.json_depth)
        return msgspec.convert(parameters, Request)
    except ValueError as error:
        raise _malformed(error) from None


def _malformed(error: ValueError) -> Rejected:
    return Rejected.because(BAD_REQUEST, f"This is not a GraphQL request: {error}.")
