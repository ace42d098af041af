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

from wakeboard.models.errors import BadInput
from wakeboard.schema.execution.errors import Rejected

__all__ = ["FieldDetails", "FragmentDetails", "Variables", "collect_fields", "collect_subfields"]

# Comparing repeated fields takes quadratic time. This allows one to be repeated some 200 times, and gives up ten times
# sooner than graphql-core's default.
overlapping_fields_can_be_merged.MAX_COMPLEXITY_BUDGET = 50_000


class Variables:
    """Checks a request's variables against an operation's definitions, whose types it looks up only once.

    A request that needs a default value, or has a wrong one, goes through graphql-core's slower, complete check.
    """

    def __init__(self, schema: GraphQLSchema, operation: OperationDefinitionNode) -> None:
        self._schema = schema
        self._definitions = operation.variable_definitions or ()
        signatures = (get_variable_signature(schema, definition) for definition in self._definitions)
        self._signatures = [
            (signature, not definition.default_value and not isinstance(signature.type, GraphQLNonNull))
            for signature, definition in zip(signatures, self._definitions, strict=True)
            if not isinstance(signature, GraphQLError)
        ]

    def coerce(self, inputs: dict[str, Any]) -> VariableValues:
        sources, coerced = {}, {}
        for signature, may_be_left_out in self._signatures:
            value = inputs.get(signature.name, Undefined)
            sources[signature.name] = VariableValueSource(signature, value)
            if value is Undefined and may_be_left_out:
                continue
            if value is Undefined or (result := coerce_input_value(value, signature.type)) is Undefined:
                return self._coerce_in_full(inputs)
            coerced[signature.name] = result
        return VariableValues(sources, coerced)

    def _coerce_in_full(self, inputs: dict[str, Any]) -> VariableValues:
        values = get_variable_values(self._schema, self._definitions, inputs, max_errors=20)
        if isinstance(values, list):
            raise Rejected.by_graphql(BadInput.code, values)
        return values
