"""JSON in and out.

msgspec refuses a lone surrogate in both directions. JSON allows one, and the domain answers it with `invalid_input`,
so such text takes the standard library's slower road.
"""

import json
import re
from typing import Any

import msgspec

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode
_SURROGATE_ESCAPE = re.compile(rb"\\u[dD][89a-fA-F]")


def encode(value: object) -> bytes:
    try:
        return _encode(value)
    except UnicodeEncodeError:
        return json.dumps(value, default=_builtin, separators=(",", ":")).encode()


def decode(text: bytes, max_depth: int) -> Any:
    """Raises ValueError, with a message for the client, if the text is not JSON or is nested too deeply."""
    try:
        value = _parse(text)
    except RecursionError:
        pass
    else:
        if text.count(b"{") + text.count(b"[") <= max_depth or not _deeper_than(value, max_depth):
            return value
    raise ValueError(f"JSON may be nested at most {max_depth} deep")


def _parse(text: bytes) -> Any:
    try:
        return _decode(text)
    except msgspec.DecodeError:
        if not _SURROGATE_ESCAPE.search(text):
            raise
    # Numbers still go through msgspec, which refuses NaN and infinities.
    return json.loads(text.decode(), parse_float=_decode, parse_constant=_decode)


def _deeper_than(value: Any, depth: int) -> bool:
    level = [value]
    for _ in range(depth):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
    return bool(level)


def _builtin(value: object) -> object:
    if isinstance(value, msgspec.Raw):
        return json.loads(bytes(value))
    if isinstance(value, msgspec.Struct):
        return dict(zip(value.__struct_encode_fields__, msgspec.structs.astuple(value), strict=True))
    return msgspec.to_builtins(value)
