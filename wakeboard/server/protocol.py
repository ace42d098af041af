"""uvicorn's protocols, with the limits that they lack. Without them anyone can use up our files or memory.

This is the only module that uses the private APIs of uvicorn and websockets. tests/test_private_apis.py fails when they
move.
"""

import asyncio
from functools import partial
from struct import pack
from typing import Any, cast

from starlette.responses import JSONResponse
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets import State

from wakeboard.models.errors import Unavailable
from wakeboard.schema.transport.connection import STATE_KEY
from wakeboard.server.buffered_transport import BufferedTransport
from wakeboard.server.connections import Connections, TrackedConnection

HEAD_SECONDS: float = 15
HEAD_BYTES = 128 * 1024
MOST_PIPELINED = 100
_TOO_LARGE = b"HTTP/1.1 431 Request Header Fields Too Large\r\ncontent-length: 0\r\nconnection: close\r\n\r\n"
_WHOLE_TEXT = 0x81
# A full server must not look dead to its supervisor, nor go dark on its graphs.
_NEVER_REFUSED = (b"/healthz", b"/metrics")
_FULL = JSONResponse(
    {"errors": [{"message": "The server is full. Try again shortly.", "extensions": {"code": Unavailable.code}}]},
    503,
    {"Retry-After": "1", "Connection": "close"},
)


class _Tracked(asyncio.Protocol):
    """Tells `Connections` when the socket fills up, empties and closes."""

    _everyone: Connections
    _connection: TrackedConnection

    def pause_writing(self) -> None:
        super().pause_writing()
        self._everyone.note_blocked(self._connection)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._everyone.backlog.remove(self._connection)

    def connection_lost(self, exc: Exception | None) -> None:
        self._everyone.remove(self._connection)
        self._connection.send_text = None  # It refers back to this protocol.
        super().connection_lost(exc)


class LimitedProtocol(_Tracked, HttpToolsProtocol):
    """Closes a connection whose request line and headers take too long to arrive, or are too large."""

    _deadline: asyncio.TimerHandle | None = None
    _head_bytes = 0  # What has come since the last whole request, other than body.

    def __init__(self, everyone: Connections, **options: Any) -> None:
        super().__init__(**options)
        self._everyone = everyone

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        buffered = BufferedTransport(transport, self.loop)
        super().connection_made(cast(asyncio.Transport, buffered))
        self._connection = self._everyone.add(buffered)
        self.app_state = {**self.app_state, STATE_KEY: self._connection}
        self.ws_protocol_class = partial(_WebSocketProtocol, self._everyone, self._connection)  # type: ignore[assignment]
        self._start_waiting()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)
        super().data_received(data)
        if self not in self.connections:  # It has become a WebSocket.
            return
        idle = self.cycle is None or self.cycle.response_complete
        self._everyone.note_unfinished(self._connection, max(0, self._head_bytes) if idle else 0)
        if len(self.pipeline) > MOST_PIPELINED:  # uvicorn reads on after each answer, however many are waiting.
            self.pipeline.clear()
            self.transport.abort()
        elif self._head_bytes > HEAD_BYTES:
            if idle:
                self.transport.write(_TOO_LARGE)
            self.transport.close()
        elif idle:
            self._start_waiting()

    def on_headers_complete(self) -> None:
        self._stop_waiting()
        has_room = self.url in _NEVER_REFUSED or self._everyone.has_room()
        self.app = self.config.loaded_app if has_room else _FULL
        previous = self.cycle
        super().on_headers_complete()
        if self.cycle is not previous:  # An upgrade starts no request, and is idle until it shows a token.
            self._everyone.note_busy(self._connection)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete:  # Or else another request was sent behind this one.
            self._everyone.note_idle(self._connection)

    def on_body(self, body: bytes) -> None:
        self._head_bytes -= len(body)
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._head_bytes = 0
        super().on_message_complete()

    def _start_waiting(self) -> None:
        self._deadline = self._deadline or self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._deadline:
            self._deadline.cancel()
            self._deadline = None


class _WebSocketProtocol(_Tracked, WebSocketsSansIOProtocol):
    def __init__(self, everyone: Connections, connection: TrackedConnection, **options: Any) -> None:
        super().__init__(**options)
        self._everyone, self._connection = everyone, connection
        connection.send_text = self._send_text

    def _send_text(self, text: bytes) -> None:
        """One unmasked frame, as RFC 6455 section 5.2 lays it out. The server has compression off."""
        if self.conn.state is State.OPEN:
            size = len(text)
            if size < 126:
                self.transport.write(pack("!BB", _WHOLE_TEXT, size) + text)
            elif size < 65536:
                self.transport.write(pack("!BBH", _WHOLE_TEXT, 126, size) + text)
            else:
                self.transport.write(pack("!BBQ", _WHOLE_TEXT, 127, size) + text)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        self._everyone.note_unfinished(self._connection, len(self.conn.reader.buffer) + (self.conn.current_size or 0))
