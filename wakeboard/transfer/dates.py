"""Dates as trackers export them, and as spreadsheets save them again."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from enum import StrEnum

from wakeboard.errors import UserError


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


_CLOCK = re.compile(
    r"(?:,? at |,? |t|:)(\d{1,2}):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?"
    r" ?(z|utc|gmt)? ?([+-]\d\d(?::?\d\d)?)?(?: \([^()]*\))?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[., ]+")
_YEAR_LAST = re.compile(r"(\d{1,2})-(\d{1,2})-(\d{4}|\d\d)")
_FORMATS = (
    *("%Y-%m-%d", "%Y-%b-%d"),
    *(f"{day}-{year}" for day in ("%d-%b", "%b-%d", "%d-%B", "%B-%d") for year in ("%y", "%Y")),
)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_LONGEST = 100


class Dates:
    """Reads one file's dates. Show it all of them first: 25/03/2026 anywhere settles what 01/02/2026 means."""

    def __init__(self, order: DateOrder | None = None) -> None:
        self._given = order
        self._seen: set[DateOrder] = set()

    def observe(self, text: str) -> None:
        if len(text) <= _LONGEST and (numbers := _YEAR_LAST.fullmatch(_split(text)[0])):
            if int(numbers[1]) > 12:
                self._seen.add(DateOrder.DAY_FIRST)
            elif int(numbers[2]) > 12:
                self._seen.add(DateOrder.MONTH_FIRST)

    def read(self, line: int, text: str) -> datetime | None:
        """A time with no offset is in this computer's time zone."""
        if not text or text.startswith("0001-01-01"):  # Go programs write this for "never".
            return None
        with suppress(ValueError, OverflowError, OSError):
            if len(text) <= _LONGEST and (moment := self._moment(line, text).astimezone(UTC)).year >= 1970:
                return moment
        raise UserError(f"Line {line}: {text[:60]!r} is not a date. Write it as 2026-01-31 or 2026-01-31 09:30.")

    def _moment(self, line: int, text: str) -> datetime:
        if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
            return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400))
        if re.fullmatch(r"1\d{9}(\d{3})?", text):
            return datetime.fromtimestamp(int(text[:10]), UTC)
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        words, clock = _split(text)
        day = self._day(line, text, words)
        if not clock:
            return datetime(day.year, day.month, day.day)
        hour, minute, second, half, utc, offset = clock.groups()
        if half:
            hour = datetime.strptime(f"{hour} {half}m", "%I %p").hour
        return datetime.fromisoformat(f"{day}T{int(hour):02}:{minute}:{second or '00'}{offset or ('Z' if utc else '')}")

    def _day(self, line: int, text: str, words: str) -> date:
        if not (numbers := _YEAR_LAST.fullmatch(words)):
            for form in _FORMATS:
                with suppress(ValueError):
                    return datetime.strptime(words, form).date()
            raise ValueError(text)
        year = "%Y" if len(numbers[3]) == 4 else "%y"
        orders = {self._given} if self._given else self._seen or set(DateOrder)
        days = set()
        for order in orders:
            with suppress(ValueError):
                form = "%d-%m-" if order is DateOrder.DAY_FIRST else "%m-%d-"
                days.add(datetime.strptime(words, form + year).date())
        if len(days) > 1:
            either = " or ".join(map(str, sorted(days)))
            raise UserError(f"Line {line}: {text!r} could be {either}. Give --dates day-first or --dates month-first.")
        if not days and self._given:
            raise UserError(f"Line {line}: {text!r} is not a date with --dates {self._given}.")
        (day,) = days
        return day


def _split(text: str) -> tuple[str, re.Match[str] | None]:
    """The day, with dashes between its parts, and the time of day."""
    words = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    clock = _CLOCK.search(words)
    day = _WEEKDAY.sub("", words[: clock.start()] if clock else words)
    day = re.sub(r"(?<=\d)(st|nd|rd|th)\b|(?<=\bsep)t\b", "", day)
    return re.sub(r"[-/., ]+", "-", day).strip("-"), clock
