"""A client's connection, as the app sees it. The server uses what is noted here to choose which ones to close."""

from collections.abc import Callable

from starlette.types import Scope

from wakeboard.schema.context import Receiver

STATE_KEY = "connection"


class ClientConnection(Receiver):
    __slots__ = ("caller_id", "is_stream", "send_text", "subscriptions")

    def __init__(self) -> None:
        self.is_stream = False
        self.subscriptions = 0
        self.caller_id: str | None = None  # Set by its first subscription.
        # If the server offers it: writes a WebSocket message at once, which costs far less than ASGI's `send`.
        self.send_text: Callable[[bytes], None] | None = None

    def begin_stream(self) -> None:
        """An authenticated caller is holding this connection open, as a WebSocket or an event stream."""
        self.is_stream = True


def connection_of(scope: Scope) -> ClientConnection:
    return scope.get("state", {}).get(STATE_KEY) or ClientConnection()
