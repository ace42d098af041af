"""Every use of Strawberry's private API. tests/test_private_apis.py fails when any of it moves.

Most of it is here to call resolvers directly. Strawberry works out on every call what a resolver takes and how to build
its arguments, and `binder` does that once for each field of the schema.
"""

from collections.abc import Callable
from dataclasses import MISSING
from functools import cache
from typing import Any

import strawberry
from graphql import GraphQLArgument, GraphQLField, GraphQLSchema, default_field_resolver
from strawberry.http.ides import get_graphql_ide_html
from strawberry.schema.compat import is_scalar
from strawberry.schema.schema import StrawberryGraphQLCoreExecutionContext, validate_document
from strawberry.types.arguments import convert_argument
from strawberry.types.base import StrawberryList, StrawberryMaybe, StrawberryOptional, get_object_definition
from strawberry.types.enum import StrawberryEnumDefinition
from strawberry.types.execution import PreExecutionError
from strawberry.types.field import StrawberryField
from strawberry.types.nodes import SelectedField, Selection

from wakeboard.schema.execution.hints import Hints

__all__ = [
    "PreExecutionError",
    "SelectedField",
    "Selection",
    "StrawberryField",
    "get_graphql_ide_html",
    "validate_document",
]

Resolve = Callable[[Any, Any], Any]
"""From a parent object and graphql-core's `info` to the field's value."""
Bind = Callable[[dict[str, Any]], Resolve]
"""Takes a field's coerced arguments."""
Convert = Callable[[Any], Any]


def graphql_schema(schema: strawberry.Schema) -> GraphQLSchema:
    return schema._schema


def changes_execution(schema: strawberry.Schema) -> bool:
    """Whether the schema has a setting that affects every operation, and that only Strawberry's executor honours."""
    return bool(
        schema.extensions
        or schema.exception_handlers
        or schema.execution_context_class is not StrawberryGraphQLCoreExecutionContext
        or schema.config.default_resolver is not getattr
    )


def strawberry_field(definition: GraphQLField | GraphQLArgument) -> StrawberryField | None:
    """Strawberry's declaration of a field or an argument. None for those of introspection."""
    return definition.extensions.get("strawberry-definition")


def hints_of(declared: StrawberryField | None) -> Hints:
    return declared.metadata.get(Hints, Hints()) if declared else Hints()


def takes_only_its_parent(field: StrawberryField) -> bool:
    """Whether it has a resolver that can neither wait nor see the request."""
    resolver = field.base_resolver
    return resolver is not None and not (field.is_async or field.arguments or resolver.info_parameter)


def binder(schema: strawberry.Schema, definition: GraphQLField) -> Bind:
    field = strawberry_field(definition)
    if field is None or field.base_resolver is None or field.extensions:
        resolve = definition.subscribe or definition.resolve or default_field_resolver
        return lambda arguments: lambda source, info: resolve(source, info, **arguments)
    return _direct_binder(schema, field)


@cache
def _direct_binder(schema: strawberry.Schema, field: StrawberryField) -> Bind:
    resolver = field.base_resolver
    assert resolver is not None
    function: Any = resolver.wrapped_func
    parameters = {
        schema.config.name_converter.from_argument(argument): (argument.python_name, _converter(schema, argument.type))
        for argument in field.arguments
    }
    info_class, info_parameter = schema.config.info_class, resolver.info_parameter
    takes_self, parent = resolver.self_parameter, resolver.parent_parameter or resolver.root_parameter

    def bind(arguments: dict[str, Any]) -> Resolve:
        keywords = {parameters[name][0]: parameters[name][1](value) for name, value in arguments.items()}

        def resolve(source: Any, info: Any) -> Any:
            if info_parameter:
                keywords[info_parameter.name] = info_class(info, field)
            if parent:
                keywords[parent.name] = source
            return function(source, **keywords) if takes_self else function(**keywords)

        return resolve

    return bind


def _converter(schema: strawberry.Schema, type_: Any) -> Convert:
    """Does what Strawberry's `convert_argument` does, which would add a tenth to a write. It gets the rare types."""
    scalars = schema.schema_converter.scalar_registry
    if isinstance(type_, StrawberryMaybe):
        if isinstance(type_.of_type, StrawberryOptional):
            inner = _converter(schema, type_.of_type)
            return lambda value: strawberry.Some(inner(value))
    elif isinstance(type_, StrawberryOptional):
        return _converter(schema, type_.of_type)
    elif isinstance(type_, StrawberryList):
        item = _converter(schema, type_.of_type)
        return lambda values: None if values is None else list(map(item, values))
    elif isinstance(type_, StrawberryEnumDefinition) or is_scalar(type_, scalars):
        return lambda value: value
    elif (definition := get_object_definition(type_)) and definition.from_input is None:
        return _input_converter(schema, type_, definition.fields)
    return lambda value: convert_argument(value, type_, scalars, schema.config)


def _input_converter(schema: strawberry.Schema, cls: type, fields: list[StrawberryField]) -> Convert:
    by_name = {schema.config.name_converter.from_field(field): field for field in fields}
    omitted = {f.python_name: None for f in fields if f.default_value is MISSING and f.default_factory is MISSING}

    @cache  # On first use, since an input type may contain itself.
    def member(name: str) -> tuple[str, Convert]:
        return by_name[name].python_name, _converter(schema, by_name[name].type)

    def convert(values: dict[str, Any] | None) -> Any:
        if values is None:
            return None
        keywords = omitted.copy()
        for name, value in values.items():
            python_name, convert_member = member(name)
            keywords[python_name] = convert_member(value)
        return cls(**keywords)

    return convert
