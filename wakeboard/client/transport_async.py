"""The network for `AsyncClient`, on aiohttp."""

import asyncio
from functools import cache

import aiohttp
import msgspec

from wakeboard.client.errors import ApiError, ClientError, Unreachable
from wakeboard.client.transport import PIECE_BYTES, Stream, Transfer, proxy_for

SUBPROTOCOL = "graphql-transport-ws"
CONNECT_SECONDS = 10.0
PING_SECONDS = 20.0
# Shorter than uvicorn's five seconds, so that no write is sent down a connection that the server is closing.
_KEEPALIVE_SECONDS = 4
# Longer than the server lets an upload take.
_TRANSFER_SECONDS = 20 * 60


class AsyncTransport:
    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._proxy_for = cache(proxy_for)

    @property
    def _http(self) -> aiohttp.ClientSession:
        if self._session is None:
            # No pool limit: a heartbeat must not queue behind subscriptions and calls that wait for minutes.
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEPALIVE_SECONDS),
                timeout=aiohttp.ClientTimeout(total=CONNECT_SECONDS),
            )
        return self._session

    async def post(self, url: str, body: bytes, headers: dict[str, str], timeout: float) -> tuple[int, bytes]:
        try:
            async with self._http.post(
                url,
                data=body,
                headers=headers,
                proxy=self._proxy_for(url),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_SECONDS),
            ) as response:
                return response.status, await response.read()
        except (aiohttp.ClientError, OSError) as error:
            raise _unreachable(url, error) from error

    async def transfer(self, url: str, request: Transfer, timeout: float) -> tuple[int, bytes]:
        try:
            async with self._http.request(
                request.method,
                url + request.path,
                data=request.body() if request.body else None,
                headers=request.headers,
                proxy=self._proxy_for(url),
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=_TRANSFER_SECONDS, sock_connect=CONNECT_SECONDS, sock_read=timeout),
            ) as response:
                if request.sink and response.status == 200:
                    async for piece in response.content.iter_chunked(PIECE_BYTES):
                        request.sink(piece)
                return response.status, await response.read()
        except (aiohttp.ClientError, OSError) as error:
            raise _unreachable(url, error) from error

    async def subscribe(self, url: str, init: str, request: str) -> Stream:
        try:
            async with self._http.ws_connect(
                url, protocols=[SUBPROTOCOL], heartbeat=PING_SECONDS, proxy=self._proxy_for(url), max_msg_size=0
            ) as socket:
                await socket.send_str(init)
                while (message := await socket.receive()).type is aiohttp.WSMsgType.TEXT:
                    match msgspec.json.decode(message.data):
                        case {"type": "next", "payload": {"errors": [_, *_] as errors}}:
                            raise ApiError(errors)
                        case {"type": "next", "payload": {"data": data}}:
                            yield data
                        case {"type": "connection_ack"}:
                            await socket.send_str(request)
                        case {"type": "ping"}:
                            await socket.send_json({"type": "pong"})
                        case {"type": "error", "payload": errors}:
                            raise ApiError(errors)
                        case {"type": "complete"}:
                            return
                raise _close_error(socket.close_code, message.extra or "")
        except (aiohttp.ClientError, OSError) as error:
            raise _unreachable(url, error) from error

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def aclose(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None


def _unreachable(url: str, error: Exception) -> Unreachable:
    sent = not isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError)
    return Unreachable(f"Cannot reach {url}: {str(error) or 'no answer in time'}", sent=sent)


def _close_error(code: int | None, reason: str) -> ClientError:
    """The error for a WebSocket's close code. graphql-transport-ws uses 4401 and 4403 for a bad token."""
    if code in (4401, 4403):
        return ApiError.of(f"The server did not accept the token: {reason}", "UNAUTHENTICATED")
    return Unreachable(f"The server closed the connection ({code} {reason})")
