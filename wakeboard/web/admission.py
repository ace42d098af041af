"""The middleware in front of every API route: authenticate the caller, apply its limits and read the body."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wakeboard.models.access.authentication import authenticate
from wakeboard.models.records.caller import Caller
from wakeboard.models.store import Store
from wakeboard.web.caller_limits import CallerLimits, Reservation

ErrorResponse = Callable[[Scope, Exception], Response]

_LARGE_BYTES = 64 * 1024


@dataclass(slots=True)
class Admitted:
    """What an endpoint finds in `scope["admitted"]`."""

    store: Store
    caller: Caller
    token: str | None
    idempotency_key: str | None
    reservation: Reservation


@dataclass(frozen=True)
class Admission:
    """One for all the APIs, so that a caller has one allowance. The lifespan's state must hold the `store`."""

    caller_limits: CallerLimits
    body_bytes: int
    body_seconds: float

    def middleware(self, error_response: ErrorResponse, *, reads_body: bool = True) -> Middleware:
        """`error_response` answers, in the API's own format, what admission or the endpoint raises.

        Without `reads_body`, the endpoint streams the body, and must limit its size, time and memory itself.
        """
        return Middleware(_AdmissionMiddleware, self, error_response, reads_body)


@dataclass(slots=True)
class _AdmissionMiddleware:
    app: ASGIApp
    admission: Admission
    error_response: ErrorResponse
    reads_body: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reservation, started = Reservation(self.admission.caller_limits), False

        def send_counted(message: Message) -> Awaitable[None]:
            nonlocal started
            started = True
            if (body := message.get("body")) and not message.get("more_body"):
                reservation.answer(len(body))
                if len(body) > _LARGE_BYTES:
                    return _send_large(message, send)
            return send(message)

        with reservation:
            try:
                await self.app(scope, await self._admit(scope, receive, reservation), send_counted)
            except Exception as error:
                if started:
                    raise
                await self.error_response(scope, error)(scope, receive, send_counted)

    async def _admit(self, scope: Scope, receive: Receive, reservation: Reservation) -> Receive:
        """The body is read only after the caller is known, so that its memory counts against someone."""
        headers, store = dict(scope["headers"]), scope["state"]["store"]
        token = bearer_token(headers.get(b"authorization", b"").decode("latin-1"))
        caller = await admit(store, token, reservation)
        key = headers.get(b"idempotency-key")
        scope["admitted"] = Admitted(store, caller, token, None if key is None else key.decode("latin-1"), reservation)
        if scope["method"] == "GET" or not self.reads_body:
            return receive
        return with_body(await self._read_body(int(headers.get(b"content-length", 0)), receive, reservation), receive)

    async def _read_body(self, declared: int, receive: Receive, reservation: Reservation) -> bytes:
        body, most, seconds = bytearray(), self.admission.body_bytes, self.admission.body_seconds
        try:
            async with asyncio.timeout(seconds):
                while max(declared, len(body)) <= most:
                    message = await receive()
                    if message["type"] == "http.disconnect":
                        raise HTTPException(400, "The request was cut short.")
                    reservation.reserve(len(chunk := message.get("body", b"")))
                    body += chunk
                    if not message.get("more_body") and len(body) <= most:
                        return bytes(body)
        except TimeoutError:
            late = f"A request must arrive within {seconds:g} seconds."
            raise HTTPException(408, late, {"Connection": "close"}) from None
        raise HTTPException(413, f"A request may be at most {most} bytes.")


async def _send_large(message: Message, send: Send) -> None:
    """The second send waits until the client has read the body, which counts against it for that long."""
    await send({**message, "more_body": True})
    await send({**message, "body": b""})


async def admit(store: Store, token: str | None, reservation: Reservation) -> Caller:
    """Raises Unauthenticated or RateLimited. A WebSocket calls this for each of its operations."""
    caller = await authenticate(store, token)
    reservation.admit(caller.id)
    return caller


def bearer_token(authorization: str) -> str | None:
    scheme, _, token = authorization.strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" and token.isascii() else None


def with_body(body: bytes, receive: Receive) -> Receive:
    """Gives `body` as one whole message and lets go of it, then goes on as `receive`."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def replay_header(caller: Caller) -> dict[str, str] | None:
    """Tells the client that its idempotency key got it an earlier request's outcome."""
    return {"Idempotency-Replayed": "true"} if caller.idempotency and caller.idempotency.replayed else None
