"""POST /attachments and GET /attachments/{id}. docs/attachments.md describes them."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from urllib.parse import parse_qsl, quote

from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import BaseRoute, Route
from starlette.types import Receive, Scope, Send

from wakeboard.models import refusals as no
from wakeboard.models.attachments.chunks import read_bytes
from wakeboard.models.attachments.commands import LONGEST_UPLOAD, attach_file
from wakeboard.models.errors import BadInput, IdempotencyConflict, Problem, Unavailable
from wakeboard.models.privacy.content import open_attachment
from wakeboard.models.receipts.receipt import with_key
from wakeboard.models.records.attachment import CHUNK_BYTES, Attachment
from wakeboard.web.admission import Admission, Admitted, replay_header
from wakeboard.web.encoding import encode
from wakeboard.web.errors import HEADERS_BY_STATUS, STATUS_BY_CODE

# A chunk, its copies on the way to or from PostgreSQL, and the socket's buffer.
_TRANSFER_BYTES = 8 * CHUNK_BYTES
_JSON = "application/json"
_STATUS_BY_CODE = STATUS_BY_CODE | {
    no.NoBoard.code: 404,
    no.UnknownCard.code: 404,
    no.UnknownAttachment.code: 404,
    no.AttachmentLimit.code: 409,
    IdempotencyConflict.code: 409,
    no.TooLarge.code: 413,
}
# A file's media type is never one that runs, and it is sent as a download. These hold if a browser ignores both.
_INERT = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    # So that deleting, erasing and redacting leave no copy in a cache.
    "Cache-Control": "no-store",
}


def attachment_routes(admission: Admission, allowed_origins: Collection[str]) -> list[BaseRoute]:
    cors = Middleware(
        CORSMiddleware,
        allow_origins=list(allowed_origins),
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["Content-Disposition", "Retry-After", "Idempotency-Replayed", "X-Request-Id"],
    )
    middleware = [*([cors] if allowed_origins else []), admission.middleware(_error_response, reads_body=False)]
    # The middleware answers a browser's preflight, so the routes must let OPTIONS through to it.
    return [
        Route("/attachments", _Upload(admission.body_seconds), methods=["POST", "OPTIONS"], middleware=middleware),
        Route("/attachments/{id}", _Download(), methods=["GET", "OPTIONS"], middleware=middleware),
    ]


class _Upload:
    def __init__(self, pause_seconds: float) -> None:
        self._pause_seconds = pause_seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, admitted = Request(scope, receive), _begin_transfer(scope, "POST")
        query = dict(parse_qsl(scope["query_string"].decode(errors="surrogateescape"), errors="surrogateescape"))
        card_id, name = query.get("card"), query.get("name")
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise BadInput("Send the file itself as the request's body, not a form that holds it.")
        size = int(request.headers["content-length"]) if "content-length" in request.headers else None
        caller = admitted.caller
        if admitted.idempotency_key is not None:
            caller = with_key(caller, admitted.idempotency_key, encode(["attach", card_id, name, size]))
        data = self._body(request)
        attachment = await attach_file(admitted.store, caller, card_id=card_id, name=name, size=size, data=data)
        await Response(encode(_view(attachment)), 201, replay_header(caller), _JSON)(scope, receive, send)

    async def _body(self, request: Request) -> AsyncIterator[bytes]:
        clock, pieces = asyncio.get_running_loop().time, request.stream()
        deadline = clock() + LONGEST_UPLOAD.total_seconds()
        while True:
            try:
                async with asyncio.timeout_at(min(deadline, clock() + self._pause_seconds)):
                    piece = await anext(pieces, None)
            except TimeoutError:
                limits = f"{LONGEST_UPLOAD.seconds // 60} minutes, with no pause of {self._pause_seconds:g} seconds"
                raise HTTPException(408, f"An upload must arrive within {limits}.", {"Connection": "close"}) from None
            except ClientDisconnect:
                raise HTTPException(400, "The upload was cut short.") from None
            if piece is None:
                return
            yield piece


class _Download:
    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        admitted = _begin_transfer(scope, "GET")
        attachment = await open_attachment(admitted.store, admitted.caller, scope["path_params"]["id"])
        headers = _INERT | {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(attachment.name, safe='')}",
            "Content-Length": str(attachment.size),
        }
        body = read_bytes(admitted.store, attachment)
        # Once the answer has begun, it can only be left short of its length, which every client notices.
        with suppress(no.UnknownAttachment, Unavailable, ClientDisconnect):
            await StreamingResponse(body, 200, headers, attachment.media_type)(scope, receive, send)


def _begin_transfer(scope: Scope, method: str) -> Admitted:
    """A transfer takes no turn among its caller's requests, since it mostly waits for the network."""
    if scope["method"] != method:
        raise HTTPException(405, f"Use {method}.", {"Allow": method})
    admitted: Admitted = scope["admitted"]
    admitted.reservation.reserve(_TRANSFER_BYTES)
    return admitted


def _view(attachment: Attachment) -> dict[str, object]:
    """With the names that GraphQL's `Attachment` has."""
    return {
        "id": attachment.id,
        "cardId": attachment.card_id,
        "name": attachment.name,
        "size": attachment.size,
        "mediaType": attachment.media_type,
        "sha256": attachment.sha256,
        "author": attachment.author,
        "createdAt": attachment.created_at,
    }


def _error_response(_: Scope, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return Response(
            encode({"error": Problem.code, "message": error.detail}), error.status_code, error.headers, _JSON
        )
    if not isinstance(error, no.Refusal | Problem):
        raise error
    status = _STATUS_BY_CODE.get(error.code, 400)
    body = {"refusal" if isinstance(error, no.Refusal) else "error": error.code, "message": str(error)}
    return Response(encode(body), status, HEADERS_BY_STATUS.get(status), _JSON)
