"""Limits on what callers write, and the checks that hold them."""

import math
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from wakeboard.models.refusals import InvalidInput

TITLE = 200
NAME = 100
KEY = 128
PROSE = 20_000
LABELS = 20
METADATA_BYTES = 16 * 1024
METADATA_DEPTH = 32
# In characters, with the sign. Python reads no longer whole number from JSON.
LONGEST_NUMBER = 4_300
_WHOLE_NUMBERS = range(1 - 10 ** (LONGEST_NUMBER - 1), 10**LONGEST_NUMBER)

# PostgreSQL stores neither of these, in text or in JSON.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Terminal controls, and the invisible characters that can reorder or hide text.
_HIDDEN = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


def is_storable(value: str) -> bool:
    return "\0" not in value if value.isascii() else _UNSTORABLE.search(value) is None


def is_blank(value: str | None) -> bool:
    return not value or value.isspace()


def check_text(field: str, value: str | None, limit: int) -> None:
    if value is None:
        return
    if len(value) > limit:
        raise InvalidInput(f"The {field} has {len(value):,} characters. Shorten it to {limit:,}.", field)
    if not is_storable(value):
        raise InvalidInput(f"The {field} holds a NUL or a lone surrogate. Remove it.", field)


def check_filled(field: str, value: str | None, limit: int) -> None:
    if is_blank(value):
        raise InvalidInput(f"The {field} is blank. Give it some text.", field)
    check_text(field, value, limit)


def check_count(field: str, values: Sequence[object], limit: int) -> None:
    if len(values) > limit:
        raise InvalidInput(f"There are {len(values):,} entries in {field}. The limit is {limit:,}.", field)


def check_priority(priority: int | None) -> None:
    if priority is not None and not -(2**31) <= priority < 2**31:
        raise InvalidInput(f"The priority must be from {-(2**31):,} to {2**31 - 1:,}.", "priority")


def clean_labels(labels: Sequence[str]) -> tuple[str, ...]:
    check_count("labels", labels, LABELS)
    for label in labels:
        check_filled("labels", label, NAME)
    return tuple(dict.fromkeys(label.strip() for label in labels))


def check_metadata(metadata: Any) -> None:
    if not isinstance(metadata, dict):
        raise InvalidInput("The metadata must be a JSON object.", "metadata")
    check_json("metadata", metadata, METADATA_DEPTH)
    if len(msgspec.json.encode(metadata)) > METADATA_BYTES:
        raise InvalidInput(f"The metadata is over {METADATA_BYTES:,} bytes as JSON. Shorten it.", "metadata")


def check_json(field: str, value: Any, depth_left: int) -> None:
    """Refuses whatever would not read back as it was written."""
    if isinstance(value, str):
        check_text(field, value, len(value))
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput(f"The {field} holds {value}, which JSON has no number for. Send it as a string.", field)
    elif isinstance(value, int) and value not in _WHOLE_NUMBERS:
        too_long = f"a number of more than {LONGEST_NUMBER:,} characters"
        raise InvalidInput(f"The {field} holds {too_long}. Send it as a string.", field)
    elif isinstance(value, dict | list):
        if not depth_left:
            raise InvalidInput(f"The {field} nests more than {METADATA_DEPTH} levels deep.", field)
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            check_json(field, item, depth_left - 1)


def make_storable(value: str, limit: int) -> str:
    """For text that must land whatever it holds, such as the result of a run."""
    return _UNSTORABLE.sub("\ufffd", value[:limit])


def quoted(value: str) -> str:
    """A caller's text inside a message or prompt of ours: one quoted line that cannot pass for our own words."""
    text = msgspec.json.encode(make_storable(value, TITLE)).decode()
    return re.sub("[\x7f-\x9f\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


def block_quoted(value: str) -> str:
    """For a prompt. Every line starts with `>`, whichever of Unicode's line breaks ended the one before."""
    return "\n".join(f"> {line}" for line in _HIDDEN.sub("\ufffd", "\n".join(value.splitlines())).split("\n"))
