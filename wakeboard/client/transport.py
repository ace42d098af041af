"""What the client needs of a network. `Client` and `AsyncClient` each have an implementation."""

from collections.abc import AsyncGenerator
from ipaddress import ip_address
from typing import Any, Protocol
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

Stream = AsyncGenerator[dict[str, Any], None]


class Transport(Protocol):
    """Each method raises `Unreachable` when the network fails."""

    async def post(self, url: str, body: bytes, headers: dict[str, str], timeout: float) -> tuple[int, bytes]: ...

    def subscribe(self, url: str, init: str, request: str) -> Stream:
        """Each result of one subscription. `init` and `request` are its messages in graphql-transport-ws."""

    async def sleep(self, seconds: float) -> None: ...

    async def aclose(self) -> None: ...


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
