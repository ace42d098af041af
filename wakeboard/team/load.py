"""Reading a team file."""

import re
import tomllib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from wakeboard.team.checks import CHECKS
from wakeboard.team.fields import Section, fold_key, suggestion
from wakeboard.team.mistakes import Mistake, Source, TeamFileError
from wakeboard.team.spec import Team

MAX_BYTES = 5_000_000
_MOST_MISTAKES = 50


def load_team(path: Path | str) -> Team:
    """Read and check a team file. Raises `TeamFileError`, which names each mistake with its line."""
    path = Path(path)
    source = Source(str(path), _read(path), path.absolute())
    try:
        team = Team.model_validate(_parse(source), context={"folder": path.resolve().parent})
    except ValidationError as error:
        raise source.error(map(_explain, error.errors())) from None
    # Each comes with a suggestion, which takes a look at every name in the file.
    mistakes = list(islice((mistake for check in CHECKS for mistake in check(team)), _MOST_MISTAKES + 1))
    if len(mistakes) > _MOST_MISTAKES:
        raise TeamFileError(f"{source.error(mistakes[:-1])}\n{path}: There are more mistakes. Fix these first.")
    if mistakes:
        raise source.error(mistakes)
    team._source = source
    return team


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TeamFileError(f"{path}: A team file holds at most {MAX_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise TeamFileError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise TeamFileError(f"{path}:{line}: This is not UTF-8 text. Save the file as UTF-8.") from None


def _parse(source: Source) -> dict[str, Any]:
    try:
        tables = tomllib.loads(source.text)
    except tomllib.TOMLDecodeError as error:
        found = re.search(r"at line (\d+)", str(error))
        line = found[1] if found else source.text.rstrip().count("\n") + 1
        raise TeamFileError(f"{source.name}:{line}: This is not valid TOML: {error}.") from None
    except ValueError:
        raise TeamFileError(f"{source.name}: It holds a number with thousands of digits.") from None
    except RecursionError:
        raise TeamFileError(f"{source.name}: Its tables or lists are nested too deeply.") from None
    if not tables:
        raise TeamFileError(f"{source.name}: The file is empty. `wakeboard init` writes one to start from.")
    return tables


def _explain(error: ErrorDetails) -> Mistake:
    place, sections = _follow(error["loc"])
    key = next((step for step in reversed(place) if isinstance(step, str)), "the file")
    match error["type"]:
        case "extra_forbidden":
            known = [field.alias or name for section in sections for name, field in section.model_fields.items()]
            message = f"Unknown key `{key}`." + (suggestion(key, known) or f" The keys here are {', '.join(known)}.")
        case "missing":
            message = f"`{key}` is missing."
        case "union_tag_not_found":
            message = f"`{key}` needs a `kind`."
        case "union_tag_invalid":
            place += ("kind",)
            message = f"`kind` must be one of {error['ctx']['expected_tags']}, not {error['ctx']['tag']!r}."
        case "value_error":
            message = f"`{key}`: {error['ctx']['error']}"
        case "list_type" if isinstance(error["input"], dict):
            message = f"`{key}` is a list, so write its header with double brackets: [[{key}]]."
        case "tuple_type":
            message = f'`{key}` must be a list, such as ["one", "two"].'
        case "model_type" | "model_attributes_type" | "dict_type":
            message = f"`{key}` must be a table, such as {{ key = value }}."
        case _:
            message = f"`{key}`: {error['msg']}."
    return Mistake(place, message)


def _follow(location: tuple[str | int, ...]) -> tuple[tuple[str | int, ...], list[type[Section]]]:
    """An error's place without the tags that pydantic adds for unions, and the section that holds its last key."""
    place: tuple[str | int, ...] = ()
    holders: list[type[Section]] = [Team]
    inside = holders
    for step in location:
        if isinstance(step, str) and len(inside) > 1:
            inside = [section for section in inside if step in get_args(section.model_fields["kind"].annotation)]
            continue
        place += (step,)
        if isinstance(step, str):
            holders = inside
            fields = [section.model_fields.get(fold_key(step)) for section in holders]
            inside = [section for field in fields if field for section in _sections(field.annotation)]
    return place, holders


def _sections(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for argument in get_args(annotation):
        yield from _sections(argument)
