"""Every use of graphql-core's private API. tests/test_private_apis.py fails when any of it moves."""

from typing import Any

from graphql import (
    GraphQLError,
    GraphQLNonNull,
    GraphQLSchema,
    OperationDefinitionNode,
    Undefined,
    VariableValues,
    coerce_input_value,
    get_variable_values,
)
from graphql.execution.collect_fields import FieldDetails, FragmentDetails, collect_fields, collect_subfields
from graphql.execution.get_variable_signature import get_variable_signature
from graphql.execution.values import VariableValueSource
from graphql.validation.rules import overlapping_fields_can_be_merged

__all__ = ["FieldDetails", "FragmentDetails", "collect_fields", "collect_subfields"]

# Comparing repeated fields takes quadratic time. This allows one to be repeated some 200 times, and gives up ten times
# sooner than graphql-core's default.
overlapping_fields_can_be_merged.MAX_COMPLEXITY_BUDGET = 50_000


class VariableCoercer:
    """`get_variable_values`, with the types looked up once. That function alone is a quarter of a small request."""

    def __init__(self, schema: GraphQLSchema, operation: OperationDefinitionNode) -> None:
        self._schema, self._definitions = schema, operation.variable_definitions or ()
        # The operation is valid, so none of these is an error.
        self._signatures: list[Any] = [get_variable_signature(schema, each) for each in self._definitions]

    def coerce(self, inputs: dict[str, Any]) -> VariableValues | list[GraphQLError]:
        sources, coerced = {}, {}
        for definition, signature in zip(self._definitions, self._signatures, strict=True):
            value = inputs.get(signature.name, Undefined)
            sources[signature.name] = VariableValueSource(signature, value)
            if value is not Undefined and (result := coerce_input_value(value, signature.type)) is not Undefined:
                coerced[signature.name] = result
            elif value is not Undefined or definition.default_value or isinstance(signature.type, GraphQLNonNull):
                # A wrong value, a default or a missing one.
                return get_variable_values(self._schema, self._definitions, inputs, max_errors=20)
        return VariableValues(sources, coerced)
