"""The kinds of value in a team file, each as forgiving of spelling as it can be without guessing."""

import re
import unicodedata
import zoneinfo
from collections.abc import Iterable
from datetime import UTC, datetime
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from cronsim import CronSim, CronSimError
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from wakeboard.data_folders import TEAM_NAME


def fold(name: str) -> str:
    """A name as the server compares it."""
    return unicodedata.normalize("NFC", name.strip().casefold())


def fold_key(key: str) -> str:
    return fold(key).replace("-", "_")


def suggestion(word: str, known: Iterable[str]) -> str:
    by_folded = {fold(name): name for name in known}
    close = get_close_matches(fold(word), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


class Section(BaseModel):
    """A table of the file. Its keys match in any letter case, and an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        folded = {}
        for key, value in table.items():
            if fold_key(key) in folded:
                raise ValueError(f"{key!r} is given twice, in different spellings.")
            folded[fold_key(key)] = value
        return folded


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("Text cannot hold a NUL character.")
    return text


def _one_line(name: str) -> str:
    if not name.isprintable():
        raise ValueError("A name is one line, with no control or invisible characters.")
    return name


def _team_name(name: str) -> str:
    if not TEAM_NAME.fullmatch(name.strip().lower()):
        raise ValueError(
            f"{name!r} cannot be a team's name, which is also a folder's. "
            "Start with a letter or digit, and use up to 64 of a-z, 0-9, '.', '_' and '-'."
        )
    return name.strip().lower()


def _word(value: Any) -> Any:
    return fold(value).replace("_", "-") if isinstance(value, str) else value


def _seconds(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    match = re.fullmatch(r"(\d+(?:\.\d+)?) *(s|m|h|d|)", fold(value))
    if not match:
        raise ValueError(f'{value!r} is not a length of time. Write seconds, or a form such as "90s", "30m" or "2h".')
    return float(match[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]


def _cron(line: str) -> str:
    line = " ".join(line.split())
    if len(line.split()) != 5:
        raise ValueError(f"{line!r} is not a cron line of five fields: minute, hour, day, month and weekday.")
    try:
        next(CronSim(line, datetime.now(UTC)))
    except CronSimError as error:
        raise ValueError(f"{line!r} is not a valid cron line: {str(error).lower()}.") from None
    except StopIteration:
        raise ValueError(f"{line!r} never fires.") from None
    return line


@cache
def _zones() -> dict[str, str]:
    return {fold(zone): zone for zone in zoneinfo.available_timezones() - {"localtime"}}


def _time_zone(name: str) -> str:
    zones = _zones()
    if fold(name) not in zones:
        hint = suggestion(name, zones.values()) or " Use a name such as 'Europe/Paris'."
        raise ValueError(f"{name!r} is not a time zone.{hint}")
    return zones[fold(name)]


def _from_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    try:
        return (folder / path.expanduser()).resolve()
    except RuntimeError as error:  # An unknown user after `~`, or a loop of links.
        raise ValueError(f"{str(path)!r} leads nowhere. {error}") from None


Text = Annotated[str, AfterValidator(_no_nul)]
LongText = Annotated[str, StringConstraints(max_length=20_000), AfterValidator(_no_nul)]
Prompt = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=20_000), AfterValidator(_no_nul)
]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), AfterValidator(_no_nul)]
AgentName = Annotated[Name, AfterValidator(_one_line)]
TeamName = Annotated[str, AfterValidator(_team_name)]
Key = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=128), AfterValidator(_no_nul)]
Title = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(_no_nul)]
Count = Annotated[int, Field(gt=0, lt=2**31, strict=True)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False, strict=True), BeforeValidator(_seconds)]
Cron = Annotated[str, AfterValidator(_cron)]
TimeZone = Annotated[str, AfterValidator(_time_zone)]
RelativePath = Annotated[Path, AfterValidator(_from_file)]
# Put after a Literal of lower-case, hyphenated words.
AnyCase = BeforeValidator(_word)
