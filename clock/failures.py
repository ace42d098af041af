import asyncio
import logging
from typing import Any

from wakeboard.models.errors import Unavailable

log = logging.getLogger("wakeboard.clock")


def log_failure(write: asyncio.Future[Any]) -> None:
    """Log the failure of a write that the clock does not await. Its work is still due, so the next pass tries again."""
    error = write.exception()
    if error and not isinstance(error, Unavailable):
        log.error("A sweep failed", exc_info=error)
