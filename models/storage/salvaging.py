"""Reading a row whose own JSON has been damaged from outside, so that it stops no list and no sweep."""

from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

import msgspec

from wakeboard.models.storage.rows import Row


def salvaged(kind: Any, stored: Any) -> Any:
    """`stored`, with a stand-in for each damaged field of the rows in it, where their kind has one."""
    if isinstance(kind, type) and issubclass(kind, msgspec.Struct) and isinstance(stored, dict):
        types = {field.name: field.type for field in msgspec.structs.fields(kind) if field.name in stored}
        stored = stored | {name: salvaged(types[name], stored[name]) for name in types}
        damaged = {name for name in types if not _is_sound(types[name], stored[name])}
        return stored | kind.stand_ins(stored, damaged) if damaged and issubclass(kind, Row) else stored
    if get_origin(kind) in (Annotated, Union, UnionType):  # A row may be optional, but is never one of several kinds.
        return salvaged(get_args(kind)[0], stored)
    if get_origin(kind) is list and isinstance(stored, list):
        return [salvaged(get_args(kind)[0], each) for each in stored]
    if get_origin(kind) is dict and isinstance(stored, dict):
        return {key: salvaged(get_args(kind)[1], each) for key, each in stored.items()}
    return stored


def _is_sound(kind: Any, stored: Any) -> bool:
    try:
        msgspec.json.decode(msgspec.json.encode(stored), type=kind)
    except msgspec.ValidationError:
        return False
    return True
