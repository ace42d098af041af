"""Checking what gateways report. Long texts are cut, never refused, so that the end of a run can always be recorded."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wakeboard.models import text
from wakeboard.models.records.change import FileChange
from wakeboard.models.refusals import InvalidInput

MOST_FILES = 1_000
MOST_NAMED_PATHS = 100
MOST_HAND_INS = 500
PATCH_CHARACTERS = 500_000
OUTPUT_CHARACTERS = 20_000
MESSAGE_CHARACTERS = 2_000
NAME_CHARACTERS = 300
_PATH_CHARACTERS = 4_096
_LARGEST_COUNT = 2**30 - 1
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Bounded(NamedTuple):
    text: str
    cut: bool


class Diff(NamedTuple):
    base: str
    head: str
    files: tuple[FileChange, ...]
    file_count: int
    patch: Bounded
    left_out: tuple[str, ...]
    needs_approval: bool


class HandIn(NamedTuple):
    """A card as it was handed in, and the commit as which it lands, once there is one."""

    card_id: str
    head: str
    commit: str = ""


def is_commit_id(value: str) -> bool:
    return _COMMIT.fullmatch(value) is not None


def commit_id(field: str, value: str) -> str:
    if not is_commit_id(value):
        raise InvalidInput(f"The {field} must be a commit's whole id, in lowercase hexadecimal.", field)
    return value


def diff_from(
    *,
    base: str,
    head: str,
    files: Sequence[Mapping[str, Any]],
    patch: str,
    file_count: int | None = None,
    patch_cut: bool | None = None,
    left_out: Sequence[str] | None = None,
    needs_approval: bool | None = None,
) -> Diff:
    listed = tuple(
        FileChange(
            text.make_storable(file["path"], _PATH_CHARACTERS), _lines(file.get("added")), _lines(file.get("removed"))
        )
        for file in files[:MOST_FILES]
    )
    return Diff(
        commit_id("base", base),
        commit_id("head", head),
        listed,
        min(max(file_count or 0, len(files)), _LARGEST_COUNT),
        Bounded(text.make_storable(patch, PATCH_CHARACTERS), bool(patch_cut) or len(patch) > PATCH_CHARACTERS),
        named_paths(left_out),
        bool(needs_approval),
    )


def _lines(count: int | None) -> int | None:
    return None if count is None else min(max(count, 0), _LARGEST_COUNT)


def named_paths(paths: Sequence[str] | None) -> tuple[str, ...]:
    return tuple(text.make_storable(path, _PATH_CHARACTERS) for path in (paths or ())[:MOST_NAMED_PATHS])


def output_from(output: str, cut: bool | None = None) -> Bounded:
    """The end is kept, since that is where test runners say what failed."""
    kept = text.make_storable(output[-OUTPUT_CHARACTERS:], OUTPUT_CHARACTERS)
    return Bounded(kept, bool(cut) or len(output) > OUTPUT_CHARACTERS)


def message_from(field: str, message: str) -> str:
    kept = text.make_storable(message.strip(), MESSAGE_CHARACTERS)
    text.check_filled(field, kept, MESSAGE_CHARACTERS)
    return kept


def hand_ins_from(given: Sequence[Mapping[str, str]]) -> list[HandIn]:
    text.check_count("hand_ins", given, MOST_HAND_INS)
    hand_ins = [HandIn(**each) for each in given]
    for each in given:
        for name in each.keys() - {"card_id"}:
            commit_id("hand_ins", each[name])
    if len({each.card_id for each in hand_ins}) < len(hand_ins):
        raise InvalidInput("A card is named twice.", "hand_ins")
    return hand_ins
