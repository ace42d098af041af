"""Sends what one turn of the event loop wrote to a socket in one system call.

uvicorn writes a response's head and body apart, and each WebSocket message by itself. Those calls are half the cost
of delivering an event.
"""

import asyncio
import socket
import struct
from contextlib import suppress
from typing import Any

# Past this the socket gets the data at once, so that a client which is not reading still pauses its writer.
# It is small because ten thousand subscribers may each be holding this much in the same turn.
_MOST_HELD = 8 * 1024


class BufferedTransport:
    """Stands in for a transport. uvicorn hands it on when the connection becomes a WebSocket."""

    __slots__ = ("_chunks", "_last_write", "_loop", "_size", "_transport", "_written", "is_closing")

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport = transport
        self._loop = loop
        self._chunks: list[bytes] = []
        self._size = self._written = self._last_write = 0
        self.is_closing = transport.is_closing

    @property
    def unsent(self) -> int:
        """The bytes for which the socket has had no room."""
        return self._transport.get_write_buffer_size()

    @property
    def held(self) -> int:
        """The memory behind `unsent`: the whole of a write is held until its last byte has gone."""
        return max(self.unsent, self._last_write)

    @property
    def taken(self) -> int:
        return self._written - self.unsent

    def write(self, data: bytes) -> None:
        self._chunks.append(data)
        self._size += len(data)
        if self._size > _MOST_HELD:
            self._flush()
        elif len(self._chunks) == 1:
            self._loop.call_soon(self._flush)

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def abort(self) -> None:
        if self.unsent:  # A reset, or the kernel would go on holding its part for a client that does not read.
            with suppress(OSError):
                own = self._transport.get_extra_info("socket")
                own.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._transport.abort()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def _flush(self) -> None:
        chunks, size, self._chunks, self._size = self._chunks, self._size, [], 0
        if chunks and not self.is_closing():
            self._written += size
            self._last_write = size
            self._transport.write(b"".join(chunks))
