"""Turns refusals and problems into error responses."""

import logging
import re

import msgspec
from msgspec import MsgspecError
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import Scope

from wakeboard.models import refusals as no
from wakeboard.models.errors import BadCursor, BadInput, IdempotencyConflict
from wakeboard.rest import wire
from wakeboard.web.errors import as_http_error

log = logging.getLogger(__name__)

# Each status with its `type` and `code`.
KINDS = {
    400: ("invalid_request", "validation_failed"),
    401: ("authentication", "unauthorized"),
    403: ("permission", "forbidden"),
    404: ("not_found", "not_found"),
    405: ("invalid_request", "method_not_allowed"),
    408: ("invalid_request", "request_timeout"),
    409: ("conflict", "state_conflict"),
    413: ("invalid_request", "request_too_large"),
    429: ("rate_limit", "rate_limited"),
    500: ("server", "internal_error"),
    503: ("server", "unavailable"),
}
_INPUT_AT_FAULT = {
    no.MissingTitle: "title",
    no.UnknownMember: "assignee",
    no.DependencyCycle: "blocked_by",
}
# msgspec names the field only in its message.
_FIELD = re.compile(r"at `\$\.(\w+)|field `(.*)`$")


class RestError(HTTPException):
    """`param` names the input at fault. `code` replaces the status's usual one."""

    def __init__(self, status: int, message: str, param: str | None = None, code: str | None = None) -> None:
        super().__init__(status, message)
        self.param = param
        self.code = code


def not_found(what: str) -> RestError:
    return RestError(404, f"There is no such {what}.")


def refused(status: int, refusal: no.Refusal, param: str | None = None) -> RestError:
    return RestError(status, f"{refusal.code}: {refusal.message}", param)


def error_response(scope: Scope, cause: Exception) -> Response:
    error = as_http_error(cause) or _translate(cause, scope["path_params"].get("card_id"))
    kind, usual_code = KINDS[error.status_code]
    code, param = (error.code, error.param) if isinstance(error, RestError) else (None, None)
    detail = wire.ErrorDetail(kind, code or usual_code, error.detail, scope["state"].get("request_id"), param)
    return Response(msgspec.json.encode(wire.Error(detail)), error.status_code, error.headers, "application/json")


def _translate(error: Exception, card_id: str | None) -> RestError:
    """`card_id` is the card in the path, if there is one."""
    match error:
        case no.InvalidInput(field="session_id"):
            return not_found("session")
        case no.InvalidInput():
            return refused(400, error, error.field)
        case no.UnknownCard() if error.card_id != card_id:
            return refused(400, error, "blocked_by")
        case no.UnknownCard() | no.NoBoard() | no.MissingCard():
            return refused(404, error)
        case no.Refusal():
            param = _INPUT_AT_FAULT.get(type(error))
            return refused(400 if param else 409, error, param)
        case BadInput():
            return RestError(400, f"{no.InvalidInput.code}: {error}", "after" if isinstance(error, BadCursor) else None)
        case IdempotencyConflict():
            return RestError(409, str(error), code="idempotency_conflict")
        case MsgspecError() | UnicodeError() | RecursionError():
            field = _FIELD.search(str(error))
            code = no.MissingTitle.code if str(error).endswith("required field `title`") else no.InvalidInput.code
            return RestError(400, f"{code}: {str(error)[:300]}.", field and (field[1] or field[2])[:100])
    log.error("A REST request failed", exc_info=error)
    return RestError(500, "Something went wrong on the server. Its log has the cause, under this request's id.")
