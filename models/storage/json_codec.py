"""Rows to and from PostgreSQL as JSON, such that each number comes back as it went in."""

import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

import msgspec

from wakeboard.models.storage.rows import Row
from wakeboard.models.storage.salvaging import salvaged
from wakeboard.models.text import LONGEST_NUMBER

_MAY_HAVE_EXPONENT = re.compile(r"e\d{2,3}[,\]}]")
_STRING_OR_LARGE_FLOAT = re.compile(r'"(?:[^"\\]++|\\.)*+"|(\d[\d.]*+e\d+)')


def encode(value: object) -> str:
    """jsonb would turn the float 1e23 into a whole number. Written out with a decimal point, it stays a float."""
    text = msgspec.json.encode(value).decode()
    if _MAY_HAVE_EXPONENT.search(text):
        return _STRING_OR_LARGE_FLOAT.sub(lambda match: f"{Decimal(match[1]):.1f}" if match[1] else match[0], text)
    return text


def decode_rows(row: type[Row], text: str, *, salvage: bool = True) -> list[Any]:
    """JSON that cannot be read as it is stored comes back in a form that can, so that its row stops nothing.

    Without `salvage`, that holds only for callers' JSON, and damage to a field of ours raises.
    """
    try:
        return _decoder(row).decode(text)
    except msgspec.ValidationError:
        rows = decode_leniently(text, _with_sound_metadata)
    try:
        return _decoder(row).decode(msgspec.json.encode(rows))
    except msgspec.ValidationError:
        if not salvage:
            raise
    return _decoder(row).decode(msgspec.json.encode([salvaged(row, each) for each in rows]))


def decode_leniently(text: str, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    """A number that is too long to read becomes a string."""
    return json.loads(
        text,
        object_hook=object_hook,
        parse_int=lambda digits: int(digits) if len(digits) <= LONGEST_NUMBER else digits,
        parse_float=lambda digits: number if math.isfinite(number := float(digits)) else digits,
    )


def _with_sound_metadata(row: dict[str, Any]) -> dict[str, Any]:
    if {"organization_id", "created_at", "metadata"} <= row.keys() and not isinstance(row["metadata"], dict):
        row["metadata"] = {"unreadable": row["metadata"]}
    return row


@cache
def _decoder(row: type) -> msgspec.json.Decoder[list[Any]]:
    return msgspec.json.Decoder(list[row])  # type: ignore[valid-type]
