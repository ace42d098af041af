"""What the client needs of a network. `Client` and `AsyncClient` each have an implementation."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from ipaddress import ip_address
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

Stream = AsyncGenerator[dict[str, Any], None]

PIECE_BYTES = 256 * 1024


class Transfer(NamedTuple):
    """A request that carries a file one way or the other."""

    method: str
    path: str
    headers: dict[str, str]
    # Gives the request's body, anew for each try.
    body: Callable[[], AsyncIterator[bytes]] | None = None
    # Takes the body of a successful answer, piece by piece.
    sink: Callable[[bytes], None] | None = None


class Transport(Protocol):
    """Each method raises `Unreachable` when the network fails."""

    async def post(self, url: str, body: bytes, headers: dict[str, str], timeout: float) -> tuple[int, bytes]: ...

    async def transfer(self, url: str, request: Transfer, timeout: float) -> tuple[int, bytes]:
        """The status, and whatever of the answer no sink took. `timeout` is for a silence, not for the whole."""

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
