"""Mutations, whose result is a union of a payload and the refusals that it can meet."""

import dataclasses
import functools
import operator
from collections.abc import Awaitable, Callable
from typing import Annotated, Any, cast, get_args, get_type_hints

import strawberry
from pydantic.alias_generators import to_camel, to_pascal

from wakeboard.models.refusals import InvalidInput, Refusal
from wakeboard.schema.declare import about, described, plain
from wakeboard.schema.withholding import refuse_misleading_blanks

# Refusals hold ids as plain strings.
_ID_FIELDS: dict[str, Any] = {
    "card_id": strawberry.ID,
    "blocked_by": list[strawberry.ID],
    "path": list[strawberry.ID],
    "session_ids": list[strawberry.ID],
    "reply_ids": list[strawberry.ID],
}


@strawberry.interface(
    name="Refusal", description="A rule's no. It leaves the card as it was, and says what to do next."
)
class RefusalType:
    code: str = plain("The type's name in snake_case, such as already_claimed.")
    message: str = plain("What happened and what to do next, for a person or a model.")


@functools.cache
def _type_of(refusal: Any) -> Any:
    """Each refusal is defined once, in the models, and its GraphQL type is made from that."""
    hints = get_type_hints(refusal, include_extras=True)
    details = {each.name: get_args(hints[each.name]) for each in dataclasses.fields(refusal) if each.name != "message"}
    namespace = {name: plain(description) for name, (_, description) in details.items()}
    namespace["__annotations__"] = {name: _ID_FIELDS.get(name, kind) for name, (kind, _) in details.items()}
    return strawberry.type(type(refusal.__name__, (RefusalType,), namespace), description=described(refusal))


def _as_data(refusal: Refusal) -> Any:
    details = {each.name: getattr(refusal, each.name) for each in dataclasses.fields(refusal)}
    if isinstance(refusal, InvalidInput):
        details["field"] = to_camel(refusal.field)
    return _type_of(cast(Any, type(refusal)))(code=refusal.code, **details)


def mutation(*refusals: type[Refusal]) -> Callable[[Callable[..., Awaitable[Any]]], Any]:
    """For `async def do_it(info, input) -> Payload`. Its `DoItResult` is the payload or one of the refusals."""

    def declare(resolver: Callable[..., Awaitable[Any]]) -> Any:
        @functools.wraps(resolver)
        async def resolve(info: Any, input: Any) -> Any:
            try:
                payload = await resolver(info, input)
            except Refusal as refusal:
                return _as_data(refusal)
            refuse_misleading_blanks(info, payload)
            return payload

        hints = resolver.__annotations__
        hints["input"] = Annotated[hints["input"], about("What to write.")]
        members = functools.reduce(operator.or_, [hints["return"], *map(_type_of, cast(Any, refusals))])
        name = to_pascal(resolver.__name__)
        union = strawberry.union(f"{name}Result", description=f"What came of {to_camel(resolver.__name__)}.")
        return strawberry.mutation(resolve, graphql_type=Annotated[members, union], description=described(resolver))

    return declare
