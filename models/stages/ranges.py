"""Limits on the numbers in a policy, a plan or a submission."""

from pydantic.alias_generators import to_camel

from wakeboard.models.records.session import MOST_USAGE
from wakeboard.models.refusals import InvalidInput

LONGEST_DEADLINE = 366 * 24 * 3600


def check_range(field: str, value: float | None, least: int = 0, most: int = 1) -> None:
    if value is not None and not least <= value <= most:
        raise InvalidInput(f"{to_camel(field)} must be from {least:,} to {most:,}, not {value}.", field)


def check_allowances(budget_tokens: int | None, deadline_seconds: int | None) -> None:
    check_range("budget_tokens", budget_tokens, 1, MOST_USAGE)
    check_range("deadline_seconds", deadline_seconds, 1, LONGEST_DEADLINE)
