"""When a usage limit ends. Unless the provider sends rate-limit headers, Codex says so only in words."""

import os
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

# In local time, with the date only if it is not today's: "at 6:20 PM" or "at Jan 3rd, 2030 1:05 AM".
_TRY_AGAIN = re.compile(r"[Tt]ry again at (?:(\w{3} \d+)\w\w, (\d{4}) )?(\d+:\d\d [AP]M)")


def reset_time_in(message: str, env: Mapping[str, str]) -> datetime | None:
    """`env` is Codex's. If that gives it another time zone than ours, its times cannot be read."""
    found = _TRY_AGAIN.search(message)
    if not found or env.get("TZ") != os.environ.get("TZ"):
        return None
    day, year, time = found.groups()
    date = f"{day} {year}" if day else f"{datetime.now():%b %d %Y}"
    try:
        minute = datetime.strptime(f"{date} {time}", "%b %d %Y %I:%M %p").astimezone(UTC)
        return minute + timedelta(minutes=1)  # Codex leaves out the seconds.
    except (ValueError, OverflowError):
        return None
