"""Parameters for the SQL of card lists, search and history, whose plans a queryset cannot express."""

from datetime import UTC, datetime

from wakeboard.models.errors import BadInput
from wakeboard.models.text import is_storable

_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class Parameters:
    """The values of a statement that is being built. They travel as parameters, never as SQL."""

    def __init__(self) -> None:
        self.arguments: list[object] = []

    def bind(self, value: object) -> str:
        self.arguments.append(checked(value))
        return f"${len(self.arguments)}"


def checked(value: object) -> object:
    """A caller's value for a filter, as PostgreSQL can take it."""
    if isinstance(value, str) and not is_storable(value):
        raise BadInput("A filter holds a NUL or a lone surrogate. Remove it.")
    if isinstance(value, int) and abs(value) >= 2**63:
        raise BadInput("A filter holds a number that is out of range.")
    if isinstance(value, datetime):
        # With no zone it is UTC, never the server's local time. An offset can take it past the calendar's ends.
        return min(max(value.replace(tzinfo=value.tzinfo or UTC), _EARLIEST), _LATEST)
    return value
