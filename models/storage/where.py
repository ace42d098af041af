from datetime import UTC, datetime

from wakeboard.models.errors import BadInput
from wakeboard.models.text import is_storable

_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)


class Where:
    """A WHERE clause built from optional filters. Values travel as parameters, never as SQL."""

    def __init__(self) -> None:
        self.arguments: list[object] = []
        self._clauses: list[str] = []

    def add(self, clause: str, value: object) -> "Where":
        """`{0}` in the clause stands for the value. None leaves the clause out."""
        if value is not None:
            self._clauses.append(clause.format(self.bind(value)))
        return self

    def bind(self, value: object) -> str:
        if isinstance(value, str) and not is_storable(value):
            raise BadInput("A filter holds a NUL or a lone surrogate. Remove it.")
        if isinstance(value, int) and abs(value) >= 2**63:
            raise BadInput("A filter holds a number that is out of range.")
        if isinstance(value, datetime):
            # With no zone it is UTC, never the server's local time. An offset can take it past the calendar's ends.
            value = min(max(value.replace(tzinfo=value.tzinfo or UTC), _EARLIEST), _LATEST)
        self.arguments.append(value)
        return f"${len(self.arguments)}"

    def __str__(self) -> str:
        return " AND ".join(self._clauses) or "true"
