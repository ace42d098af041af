"""Checking and tidying the globs and paths that callers give."""

from collections.abc import Sequence

from wakeboard.globs import has_control_character, normalised
from wakeboard.models import text
from wakeboard.models.refusals import InvalidInput

MOST_GLOBS = 50
GLOB_LENGTH = 200
MOST_PATHS = 1_000
PATH_LENGTH = 500


def clean_globs(field: str, globs: Sequence[str]) -> tuple[str, ...]:
    return _cleaned(field, globs, MOST_GLOBS, GLOB_LENGTH)


def clean_paths(paths: Sequence[str]) -> tuple[str, ...]:
    return _cleaned("paths", paths, MOST_PATHS, PATH_LENGTH)


def _cleaned(field: str, values: Sequence[str], most: int, length: int) -> tuple[str, ...]:
    text.check_count(field, values, most)
    for value in values:
        text.check_filled(field, value, length)
        if has_control_character(value):
            raise InvalidInput(f"{text.quoted(value)} in {field} has a control character. Remove it.", field)
    return normalised(values)
