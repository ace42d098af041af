"""What the client raises. A refusal is not among them: calls return it as a value."""

from collections.abc import Sequence
from typing import Any

from wakeboard.errors import UserError


class ClientError(UserError):
    """The base of every error here. Its message is fit to show to a person."""


class NoCredentials(ClientError):
    """Neither the environment nor the data folder says where the server is."""


class Unreachable(ClientError):
    """No answer, or HTTP 429 or 5xx. Unless `sent` is false, the server may have carried out the request anyway."""

    def __init__(self, message: str, *, sent: bool = True) -> None:
        super().__init__(message)
        self.sent = sent


class ApiError(ClientError):
    """The server answered with GraphQL errors. `code` is the first one's, such as UNAUTHENTICATED or FORBIDDEN."""

    def __init__(self, errors: Sequence[dict[str, Any]]) -> None:
        super().__init__("; ".join(str(error.get("message")) for error in errors))
        self.errors = errors
        self.code: str | None = (errors[0].get("extensions") or {}).get("code")

    @classmethod
    def of(cls, message: str, code: str) -> "ApiError":
        return cls([{"message": message, "extensions": {"code": code}}])

    @property
    def transient(self) -> bool:
        """Whether the fault is the server's, such as a database restart, so that the same call may succeed later."""
        return self.code in ("INTERNAL", "UNAVAILABLE", "RATE_LIMITED")


class Refused(ClientError):
    """A refusal that `accepted` turned into an exception."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
