"""Replaces a text in a row's values, and leaves the row fit to be read."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from typing import Any

import msgspec
from msgspec import inspect
from pydantic.alias_generators import to_camel

from wakeboard.models.records.agent import fold
from wakeboard.models.records.registry import STORED
from wakeboard.models.transfer.lines import FileLine

MARK = "[redacted]"

_ID_OR_TIME = re.compile(r"[a-z]{3}_[0-9a-z]{26}(:[\d-]+)?|\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?")


class Replacer:
    def __init__(self, text: str) -> None:
        # Never longer than the text, so that no value grows past its limit.
        self.mark = MARK if len(text) >= len(MARK) else "*" * len(text)
        self._folded = fold(text)
        # As we quote a title in a prompt, store a path and store a stop reason, and with either line ending.
        spellings = {text, _escaped(text), text.replace("\\", "/"), " ".join(text.split()), text.replace("\n", "\r\n")}
        self.spellings = sorted(spellings, key=len, reverse=True)
        # What to look for in a row's JSON, where a staged record is escaped twice.
        once = {_escaped(each) for each in (*self.spellings, self._folded)}
        self.needles = sorted(once | set(map(_escaped, once)))

    def in_text(self, value: str) -> str:
        for spelling in self.spellings:
            value = value.replace(spelling, self.mark[: len(spelling)])
        return value

    def in_folded_text(self, value: str) -> str:
        return value.replace(self._folded, self.mark[: len(self._folded)])

    def in_value(self, value: Any, *, is_metadata: bool = False) -> Any:
        """Outside metadata, numbers are ours, and so is a string that is wholly an id, a time or one of our words."""
        if isinstance(value, str):
            replaced = self.in_text(value)
            is_ours = replaced != value and not is_metadata and (value in _own_words() or _ID_OR_TIME.fullmatch(value))
            return value if is_ours else replaced
        if isinstance(value, list):
            if len(value) == 3 and value[0] == "metadata" and not is_metadata:  # An event's change to it.
                return [value[0], *self.in_value(value[1:], is_metadata=True)]
            return [self.in_value(item, is_metadata=is_metadata) for item in value]
        if isinstance(value, dict):
            return self._in_object(value, is_metadata)
        if is_metadata and type(value) in (int, float) and (replaced := self.in_text(str(value))) != str(value):
            return replaced
        return value

    def _in_object(self, members: dict[str, Any], is_metadata: bool) -> dict[str, Any]:
        replaced: dict[str, Any] = {}
        for key, item in members.items():
            new_key = self.in_value(key, is_metadata=is_metadata)
            while new_key != key and (new_key in members or new_key in replaced):
                new_key += "_"
            replaced[new_key] = self.in_value(item, is_metadata=is_metadata or key == "metadata")
        return replaced


def _escaped(text: str) -> str:
    return msgspec.json.encode(text).decode()[1:-1]


@cache
def _own_words() -> frozenset[str]:
    """The names of records and fields, and the values of enums."""
    return frozenset({"fields", *(word for kind in (*STORED, FileLine) for word in _words_of(inspect.type_info(kind)))})


def _words_of(part: object) -> Iterator[str]:
    if isinstance(part, inspect.Field):
        yield from (part.encode_name, to_camel(part.name))
    if isinstance(part, type):
        yield from (member.value for member in part) if issubclass(part, Enum) else [part.__name__]
    elif isinstance(part, inspect.Type | inspect.Field | tuple):
        for inner in part if isinstance(part, tuple) else msgspec.structs.astuple(part):
            yield from _words_of(inner)
