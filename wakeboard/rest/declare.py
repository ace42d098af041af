"""How a route is declared. Its handler's signature says what it takes and gives, for decoding and for OpenAPI."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from wakeboard.rest import wire

T = TypeVar("T")
Handler = Callable[..., Awaitable[Any]]


class Created(NamedTuple, Generic[T]):
    """A handler's result. The status is 201 if this request created the value, and 200 if it already existed."""

    value: T
    created: bool = True


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Handler
    query: type[wire.Input]
    body: type[wire.Input] | None
    result: Any
    creates: bool


def route(method: str, path: str, handler: Handler) -> Route:
    """For `async def handler(store, caller, *path_parameters, query=, body=)`."""
    hints = get_type_hints(handler)
    creates = get_origin(hints["return"]) is Created
    result = get_args(hints["return"])[0] if creates else hints["return"]
    return Route(method, path, handler, hints.get("query", wire.Nothing), hints.get("body"), result, creates)
