"""Gives each request an id, for its response and for whatever it logs."""

import logging
import random
import re
import time
from collections.abc import Awaitable

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wakeboard.server.logs import request_id

log = logging.getLogger(__name__)

HEADER = b"x-request-id"
_PLAIN_ID = re.compile(rb"[\w.-]{1,64}")


class RequestIds:
    def __init__(self, app: ASGIApp, *, access_log: bool) -> None:
        self.app = app
        self.access_log = access_log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        # A proxy's id is kept, so that its log and ours can be joined.
        given = next((value for name, value in scope["headers"] if name == HEADER), b"")
        this_id = given.decode() if _PLAIN_ID.fullmatch(given) else f"req_{random.getrandbits(80):020x}"
        scope.setdefault("state", {})["request_id"] = this_id
        # Never reset: the task ends with the request, and uvicorn logs an escaped exception after we return.
        request_id.set(this_id)
        started, status = time.perf_counter(), None

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = [header for header in message.get("headers", ()) if header[0] != HEADER]
                message = {**message, "headers": [*headers, (HEADER, this_id.encode())]}
            return send(message)

        try:
            await self.app(scope, receive, send_with_id if scope["type"] == "http" else send)
        finally:
            if self.access_log:
                # The path without its query, which may hold a whole operation and its variables.
                fields = {"method": scope.get("method", "WEBSOCKET"), "path": scope["path"], "status": status}
                log.info("request", extra=fields | {"ms": round((time.perf_counter() - started) * 1000, 1)})
