"""The HTTP status and headers for each problem. Each API writes the body in its own format."""

from starlette.exceptions import HTTPException

from wakeboard.models.errors import Forbidden, Unauthenticated, Unavailable
from wakeboard.web.rates import RateLimited

STATUS_BY_CODE = {Unauthenticated.code: 401, Forbidden.code: 403, RateLimited.code: 429, Unavailable.code: 503}

_RETRY = {"Retry-After": "1"}
HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 429: _RETRY, 503: _RETRY}


def as_http_error(error: Exception) -> HTTPException | None:
    """None if HTTP has no status of its own for this error."""
    if isinstance(error, Unauthenticated | Forbidden | RateLimited | Unavailable):
        status = STATUS_BY_CODE[error.code]
        return HTTPException(status, str(error), HEADERS_BY_STATUS.get(status))
    return error if isinstance(error, HTTPException) else None
