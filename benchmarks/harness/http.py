"""A keep-alive HTTP client that does as little as it can, since it shares the cores with the server it measures."""

import asyncio
from typing import Any, cast

import httptools
import msgspec

from benchmarks.harness.checks import ServerError, WrongAnswer

LOOPBACK = "127.0.0.1"


class Connection(asyncio.Protocol):
    """Carries one request at a time. Any status but 2xx is a WrongAnswer."""

    _transport: asyncio.Transport

    def __init__(self, port: int, headers: dict[str, str]) -> None:
        fixed = {"Host": f"{LOOPBACK}:{port}", "Content-Type": "application/json", **headers}
        self._headers = "".join(f"{name}: {value}\r\n" for name, value in fixed.items()).encode()
        self._loop = asyncio.get_running_loop()
        self._chunks: list[bytes] = []
        self.on_body = self._chunks.append
        self._parser = httptools.HttpResponseParser(self)
        self._answer: asyncio.Future[bytes] | None = None

    @classmethod
    async def open(cls, port: int, headers: dict[str, str]) -> "Connection":
        _, connection = await asyncio.get_running_loop().create_connection(lambda: cls(port, headers), LOOPBACK, port)
        return connection

    def send(self, method: str, path: str, body: bytes = b"", headers: bytes = b"") -> asyncio.Future[bytes]:
        """`headers` are whole lines, for this request alone."""
        self._answer = self._loop.create_future()
        self._transport.write(
            b"%b %b HTTP/1.1\r\n%b%bContent-Length: %d\r\n\r\n%b"
            % (method.encode(), path.encode(), self._headers, headers, len(body), body)
        )
        return self._answer

    async def json(self, method: str, path: str, body: object = None) -> Any:
        return msgspec.json.decode(await self.send(method, path, b"" if body is None else msgspec.json.encode(body)))

    def close(self) -> None:
        self._transport.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_message_complete(self) -> None:
        body = b"".join(self._chunks)
        self._chunks.clear()
        status = self._parser.get_status_code()
        if not 200 <= status < 300:
            self._fail(f"HTTP {status}: {body[:300]!r}", ServerError if status >= 500 else WrongAnswer)
        elif self._answer and not self._answer.done():
            self._answer.set_result(body)

    def connection_lost(self, exc: Exception | None) -> None:
        self._fail("the server closed the connection")

    def _fail(self, reason: str, kind: type[WrongAnswer] = WrongAnswer) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_exception(kind(reason))
