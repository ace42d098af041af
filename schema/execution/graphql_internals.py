"""Every use of graphql-core's private API. tests/test_private_apis.py fails when any of it moves."""

from graphql.execution.collect_fields import FieldDetails, FragmentDetails, collect_fields, collect_subfields
from graphql.validation.rules import overlapping_fields_can_be_merged

__all__ = ["FieldDetails", "FragmentDetails", "collect_fields", "collect_subfields"]

# Comparing repeated fields takes quadratic time. This allows one to be repeated some 200 times, and gives up ten times
# sooner than graphql-core's default.
overlapping_fields_can_be_merged.MAX_COMPLEXITY_BUDGET = 50_000
