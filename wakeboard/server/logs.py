"""Logs: a JSON object a line for machines, plain lines on a terminal, and never a secret."""

import asyncio
import logging
import re
import sys
from contextvars import ContextVar
from datetime import UTC, datetime

import msgspec

from wakeboard.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_SECRETS = re.compile(
    r"""
      (\bbearer[ ]+) [\w.~+/=-]+
    | (://[^\s:/@]*:) [^\s]* (?=@)
    | (\b(?:password|token)=) [^\s&]+
    | (?!(?<=\#/sign-in/)wbc_) (wb[a-z]_) [\w-]{20,}  # Not the one-use code in the link that `serve` prints.
    """,
    re.IGNORECASE | re.VERBOSE,
)
_STANDARD_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


def redact(text: str) -> str:
    """Hide tokens and the passwords in URLs, wherever an exception or a library may have put them."""
    return _SECRETS.sub(lambda match: f"{match[match.lastindex or 0]}***", text)


def configure_logging(settings: Settings) -> None:
    as_text = sys.stderr.isatty() if settings.log_format == "auto" else settings.log_format == "text"
    handler = logging.StreamHandler()
    handler.setFormatter(TextFormatter() if as_text else JsonFormatter())
    # Libraries stay at warnings: below that they print whole statements and frames, with users' text in them.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("wakeboard").setLevel(settings.log_level.upper())
    logging.getLogger("asyncpg.pool").setLevel(
        logging.ERROR
    )  # It would log a traceback for each retry, and we log outages ourselves.
    logging.getLogger("uvicorn.error").addFilter(_is_not_cancellation)
    logging.captureWarnings(True)


def _is_not_cancellation(record: logging.LogRecord) -> bool:
    """When a drain runs out of time, uvicorn says so once, and then adds a traceback for each request."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _context(record: logging.LogRecord) -> dict[str, object]:
    """The request's id, and whatever was passed as `extra`."""
    fields = {"request_id": request_id.get()} | vars(record)
    return {
        name: value if isinstance(value, int | float) else _clean(str(value))
        for name, value in fields.items()
        if name not in _STANDARD_FIELDS and value is not None
    }


def _clean(text: str) -> str:
    return redact(text).encode(errors="backslashreplace").decode()


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": _clean(record.getMessage()),
            **_context(record),
        }
        if record.exc_info:
            entry["exception"] = _clean(self.formatException(record.exc_info))
        return msgspec.json.encode(entry).decode()


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        context = "".join(f" {name}={value!r}" for name, value in _context(record).items())
        text = f"{self.formatTime(record, '%H:%M:%S')} {record.levelname.lower()}: {record.getMessage()}{context}"
        if record.exc_info:
            text += f"\n{self.formatException(record.exc_info)}"
        # Control characters in users' text would otherwise drive the terminal.
        return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", _clean(text))
