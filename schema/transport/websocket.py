"""The graphql-transport-ws protocol: https://github.com/enisdenjo/graphql-ws/blob/master/PROTOCOL.md"""

import asyncio
from contextlib import ExitStack, suppress
from time import monotonic
from typing import Any

import msgspec
from starlette.types import Receive, Scope, Send

from wakeboard.models.errors import Unauthenticated
from wakeboard.schema.execution import Deliver, Rejected
from wakeboard.schema.execution.errors import over_limit
from wakeboard.schema.transport.connection import connection_of
from wakeboard.schema.transport.requests import Request
from wakeboard.schema.transport.service import GraphQLService
from wakeboard.web.admission import bearer_token
from wakeboard.web.caller_limits import Reservation
from wakeboard.web.encoding import decode, encode
from wakeboard.web.rates import Bucket, RateLimited

PROTOCOL = "graphql-transport-ws"


class Init(msgspec.Struct, tag="connection_init"):
    payload: dict[str, Any] | None = None


class Ping(msgspec.Struct, tag="ping"):
    pass


class Pong(msgspec.Struct, tag="pong"):
    pass


class Subscribe(msgspec.Struct, tag="subscribe"):
    id: str
    payload: Request


class Complete(msgspec.Struct, tag="complete"):
    id: str


ClientMessage = Init | Ping | Pong | Subscribe | Complete


class CloseSocket(Exception):
    def __init__(self, code: int, reason: str) -> None:
        self.code = code
        self.reason = reason


class ClientLeft(Exception):
    """The socket was closed from the other end."""


class WebSocketHandler:
    def __init__(self, service: GraphQLService, scope: Scope, receive: Receive, send: Send) -> None:
        self._service = service
        self._scope = scope
        self._receive = receive
        self._send = send
        self._connection = connection_of(scope)
        self._quota = ExitStack()
        self._open = True
        self._token: str | None = None
        self._last_size = 0  # Of the message being handled.
        self._idle_messages = Bucket(service.limits.idle_messages_per_second, monotonic())
        # The operations whose results the client still wants, by id.
        self._active: dict[str, asyncio.Task[None]] = {}
        # Only subscriptions are ever cancelled. A query or a mutation runs to its end, even if its client has left.
        self._uninterruptible: set[asyncio.Task[Any]] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    async def serve(self) -> None:
        await self._receive()
        offered = PROTOCOL in self._scope.get("subprotocols", ())
        try:
            await self._send({"type": "websocket.accept", "subprotocol": PROTOCOL if offered else None})
            if not offered:
                raise CloseSocket(4406, f"Subprotocol not acceptable. Use {PROTOCOL}")
            await self._initialise()
            while True:
                await self._handle(await self._next_message())
        except CloseSocket as close:
            self._stop_all()
            await self._close(close)
        except (ClientLeft, OSError):
            pass
        finally:
            self._open = False
            self._quota.close()
            self._stop_all()
            if self._tasks:
                await asyncio.wait(self._tasks)

    async def _initialise(self) -> None:
        try:
            async with asyncio.timeout(self._service.limits.init_seconds):
                while not isinstance(message := await self._next_message(), Init):
                    if isinstance(message, Subscribe):
                        raise CloseSocket(4401, "Unauthorized")
                    await self._handle(message)
        except TimeoutError:
            raise CloseSocket(4408, "Connection initialisation timeout") from None
        given = {name.lower(): value for name, value in (message.payload or {}).items()}.get("authorization")
        header = dict(self._scope["headers"]).get(b"authorization", b"").decode("latin-1")
        self._token = bearer_token(given if isinstance(given, str) else header)
        try:
            with Reservation(self._service.caller_limits) as reservation:
                context = await self._service.admit(self._token, reservation)
            self._quota.enter_context(self._service.caller_limits.streams.one_for(context.caller.id))
        except Exception as error:
            rejected = Rejected.of(error)
            raise CloseSocket(
                4403 if rejected.code == Unauthenticated.code else 1013, f"{rejected.code}: {rejected}"
            ) from None
        self._connection.begin_stream()
        await self._write('{"type":"connection_ack"}')

    async def _next_message(self) -> ClientMessage:
        event = await self._receive()
        if event["type"] == "websocket.disconnect":
            raise ClientLeft
        limits = self._service.limits
        text = event["text"].encode() if event.get("text") is not None else event["bytes"]
        self._last_size = len(text)
        if len(text) > limits.request_bytes:
            raise CloseSocket(1009, f"A message may be at most {limits.request_bytes} bytes")
        try:
            message: ClientMessage = msgspec.convert(decode(text, limits.json_depth), ClientMessage)
        except ValueError as error:
            raise CloseSocket(4400, f"Invalid message: {error}") from None
        return message

    async def _handle(self, message: ClientMessage) -> None:
        match message:
            case Init():
                raise CloseSocket(4429, "Too many initialisation requests")
            case Subscribe(id) if id in self._active:
                raise CloseSocket(4409, f"Subscriber for {id} already exists")
            case Subscribe(id) if self._has_most_operations():
                most = self._service.limits.operations_per_socket
                self._count_idle_message()
                await self._write(_error(id, over_limit(f"A connection may run at most {most} operations at once.")))
            case Subscribe(id, request):
                task = self._active[id] = asyncio.create_task(self._run_operation(id, request, self._last_size))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
                task.add_done_callback(self._uninterruptible.discard)
                # Until its document is read, it may be a mutation.
                self._uninterruptible.add(task)
            case Complete(id) if id in self._active:
                self._stop(id)
            case Ping():
                self._count_idle_message()
                await self._write('{"type":"pong"}')
            case Pong() | Complete():
                self._count_idle_message()

    def _has_most_operations(self) -> bool:
        running = self._uninterruptible.union(self._active.values())
        return len(running) >= self._service.limits.operations_per_socket

    def _count_idle_message(self) -> None:
        """Messages that start no work are not counted against the caller, so the socket has a cap of its own."""
        if not self._idle_messages.take(monotonic()):
            raise CloseSocket(1008, "Too many messages")

    async def _run_operation(self, id: str, request: Request, size: int) -> None:
        service, task = self._service, asyncio.current_task()
        assert task is not None
        quoted_id = encode(id).decode()
        opening = f'{{"type":"next","id":{quoted_id},"payload":'
        rejected = None
        reservation = Reservation(service.caller_limits)
        try:
            context = await service.admit(self._token, reservation)
            reservation.reserve(size)
            operation = await service.prepare(request, context)
            if operation.kind != "subscription":
                answer = await service.execute(operation, context, reservation)
                reservation.answer(len(answer))
                if self._active.get(id) is task:
                    await self._write(f"{opening}{answer.decode()}}}")
            elif self._active.get(id) is task:
                self._uninterruptible.discard(task)
                reservation.become_subscription()
                with service.subscription_on(self._connection, context):
                    await service.follow(operation, self._token, context, self._deliverer(opening))
        except Exception as error:
            rejected = Rejected.of(error)
        finally:
            reservation.leave()
        if self._active.get(id) is not task:
            return
        # The id is free from here on, but the task counts as running until the client has taken its last message.
        self._uninterruptible.add(task)
        del self._active[id]
        await self._write(_error(id, rejected) if rejected else f'{{"type":"complete","id":{quoted_id}}}')
        self._uninterruptible.discard(task)
        if rejected and rejected.code == Unauthenticated.code:
            if not self._active:
                await self._close(CloseSocket(4403, f"{rejected.code}: {rejected}"))
        elif rejected and rejected.code == RateLimited.code and not self._idle_messages.take(monotonic()):
            await self._close(CloseSocket(1008, "Too many messages"))

    def _deliverer(self, opening: str) -> Deliver:
        """What sends a subscription's results. It is called only while the connection has room."""
        send_text, start = self._connection.send_text, opening.encode()

        async def deliver(result: bytes) -> None:
            if send_text:
                send_text(b"".join((start, result, b"}")))
            else:
                await self._write(f"{opening}{result.decode()}}}")

        return deliver

    def _stop(self, id: str) -> None:
        task = self._active.pop(id, None)
        if task and task not in self._uninterruptible:
            task.cancel()

    def _stop_all(self) -> None:
        for id in list(self._active):
            self._stop(id)

    async def _write(self, text: str) -> None:
        if self._open:
            try:
                await self._send({"type": "websocket.send", "text": text})
            except (OSError, RuntimeError):  # The socket closed while this message waited its turn.
                self._open = False

    async def _close(self, close: CloseSocket) -> None:
        if self._open:
            self._open = False
            # A close frame has room for 123 bytes of reason.
            reason = close.reason.encode(errors="replace")[:123].decode(errors="ignore")
            with suppress(OSError, RuntimeError):
                await self._send({"type": "websocket.close", "code": close.code, "reason": reason})


def _error(id: str, rejected: Rejected) -> str:
    return encode({"type": "error", "id": id, "payload": rejected.errors}).decode()
