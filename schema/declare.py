"""How types and fields are declared here.

Resolvers return the models' own records, so a plain field is an attribute of the record, and a resolver's `root` is
the record. Docstrings become the schema's descriptions.
"""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, dataclass_transform

import strawberry
from pydantic.alias_generators import to_camel

from wakeboard.models.access.withholding import is_partial, is_withheld
from wakeboard.schema.context import Info
from wakeboard.schema.execution.hints import Cache, ColumnResolver, Hints

T = TypeVar("T", bound=type)

First = Annotated[int | None, strawberry.argument(description="How many to return: 50 by default, 500 at most.")]
Last = Annotated[int | None, strawberry.argument(description="Return this many of the newest, instead of `first`.")]
After = Annotated[str | None, strawberry.argument(description="A cursor. Start just after it.")]
Before = Annotated[str | None, strawberry.argument(description="A cursor. End just before it.")]


def described(thing: object) -> str:
    return inspect.cleandoc(thing.__doc__ or "")


def about(description: str, *, names_agent: bool = False) -> Any:
    """Describes an argument: `Annotated[str, about("...")]`. Giving one that `names_agent` bypasses the cache."""
    return strawberry.argument(description=description, metadata={Hints: Hints(names_agent=names_agent)})


def plain(description: str, *, most: int | None = None, cache: Cache = Cache.NEVER) -> Any:
    """A field that is read off the record, or a required input field. A list of objects gives its `most` entries."""
    return strawberry.field(description=description, metadata={Hints: Hints(most, cache)})


def versioned(description: str, *, most: int | None = None) -> Any:
    """A plain field that changes only together with an event on its board, so that answers with it may be cached."""
    return plain(description, most=most, cache=Cache.BY_BOARD_VERSION)


def holding(graphql_type: Any, description: str) -> Any:
    """A payload's field that holds a record, shown as this type."""
    return strawberry.field(description=description, graphql_type=graphql_type)


def optional(description: str) -> Any:
    """An input field that may be left out, which is not the same as null."""
    return strawberry.field(description=description, default=strawberry.UNSET)


def field(
    graphql_type: Any, *, most: int | None = None, cache: Cache = Cache.NEVER
) -> Callable[[Callable[..., Any]], Any]:
    """A field with a resolver that only reads. A list of objects either takes `first` or gives its `most` entries."""
    metadata = {Hints: Hints(most, cache, read_only=True)}
    return lambda resolver: strawberry.field(
        resolver, graphql_type=graphql_type, description=described(resolver), metadata=metadata
    )


def column_field(graphql_type: Any) -> Callable[[ColumnResolver], Any]:
    """A versioned field whose resolver takes many parents at once, and the context. It returns a value for each.

    On a card, the value may change only with the card's row or with an event that points at the card, since a page's
    JSON is kept until then: see `models/cards/touched.py`.
    """

    def declare(resolve_column: ColumnResolver) -> Any:
        async def resolve_one(root: Any, info: Info) -> Any:
            """For Strawberry's own executor, and for a field that is given a permission class or an extension."""
            values = resolve_column([root], info.context)
            return (values if isinstance(values, list) else await values)[0]

        hints = Hints(cache=Cache.BY_BOARD_VERSION, read_only=True, resolve_column=resolve_column)
        return strawberry.field(
            resolve_one, graphql_type=graphql_type, description=described(resolve_column), metadata={Hints: hints}
        )

    return declare


def subscription(
    graphql_type: Any, *, most: int | None = None, cache: Cache = Cache.NEVER
) -> Callable[[Callable[..., Any]], Any]:
    return lambda source: strawberry.subscription(
        source, graphql_type=graphql_type, description=described(source), metadata={Hints: Hints(most, cache)}
    )


def lazy_type(module: str, name: str) -> Any:
    """A type of another module that would be a circular import."""
    return strawberry.LazyType(name, f"wakeboard.schema.{module}")


def may_be_withheld(cls: T) -> T:
    """Below `@shows`, for a record that a write can answer with. It adds `withheld`, since GraphQL omits no field."""
    stored = {name: to_camel(name) for name in cls.__annotations__}

    def withheld(root: Any) -> list[str]:
        """Empty, except in a write's answer to a caller that may not read: there, the fields that hold only a blank."""
        return [published for name, published in stored.items() if is_withheld(root, name)] if is_partial(root) else []

    cls.withheld = field(list[str], cache=Cache.BY_BOARD_VERSION)(withheld)  # type: ignore[attr-defined]
    return cls


def shows(record: type) -> Callable[[T], T]:
    """An object type for a record. `CardType` is published as `Card`."""

    def declare(cls: T) -> T:
        cls.is_type_of = staticmethod(lambda value, _: isinstance(value, record))  # type: ignore[attr-defined]
        return strawberry.type(cls, name=cls.__name__.removesuffix("Type"), description=described(cls))

    return declare


@dataclass_transform(kw_only_default=True, field_specifiers=(plain, holding))
def payload(cls: T) -> T:
    """An object type that resolvers make themselves."""
    return strawberry.type(cls, description=described(cls))


def input_type(cls: T) -> T:
    return strawberry.input(cls, description=described(cls))


def given(value: Any) -> dict[str, Any]:
    """An input's fields as a command's keywords, without those that were left out."""
    return {
        name: given(item) if hasattr(item, "__dataclass_fields__") else item
        for name, item in vars(value).items()
        if item is not strawberry.UNSET
    }
