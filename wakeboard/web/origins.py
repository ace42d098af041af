"""Refuses requests from other sites' pages, where a browser names the page's origin and leaves the check to us."""

from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


@dataclass
class OriginCheck:
    """Lets a request through if it has no `Origin`, or names the server's own or one of those `allowed`."""

    app: ASGIApp
    allowed: Collection[str]
    refusal: ASGIApp
    # A hostile site can point its own name at this server (DNS rebinding), and then its Origin matches the Host header.
    # With this set, the server counts as its own origin only under a loopback name.
    distrust_host: bool = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        origin, host = headers.get("origin", "").lower(), headers.get("host", "").lower()
        is_loopback = host in _LOOPBACK or host.rpartition(":")[0] in _LOOPBACK
        is_own = origin.partition("://")[2] == host and (is_loopback or not self.distrust_host)
        passes = not origin or is_own or origin in self.allowed or "*" in self.allowed
        await (self.app if passes else self.refusal)(scope, receive, send)
