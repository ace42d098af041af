"""What the client needs of a network. `Client` and `AsyncClient` each have an implementation."""

from collections.abc import AsyncGenerator
from ipaddress import ip_address
from typing import Any, Protocol
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


class Socket(Protocol):
    async def send(self, text: str) -> None: ...

    async def receive(self) -> str:
        """The next message. Raises a `ClientError` once the socket has closed."""

    async def close(self) -> None: ...


class Transport(Protocol):
    """Each method raises `Unreachable` when the network fails."""

    async def post(self, url: str, body: bytes, headers: dict[str, str], timeout: float) -> tuple[int, bytes]: ...

    async def connect(self, url: str) -> Socket: ...

    async def sleep(self, seconds: float) -> None: ...

    async def aclose(self) -> None: ...


Stream = AsyncGenerator[dict[str, Any], None]


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str) -> str | None:
    """The environment's proxy for `url`. Never one for loopback, which would hand the token to another machine."""
    if is_loopback(url):
        return None
    parts = urlsplit(url)
    proxy = None if proxy_bypass(parts.netloc) else getproxies().get(parts.scheme)
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"
