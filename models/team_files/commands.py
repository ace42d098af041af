import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from wakeboard.models import text
from wakeboard.models.feed import topics
from wakeboard.models.ids import derived_id
from wakeboard.models.records.applied_entry import AppliedEntry, TeamFile
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

MOST_ENTRIES = 200
MOST_SETTINGS = 50
MOST_ANCESTORS = 20
_PATH_CHARACTERS = 4096
_SETTING = re.compile(r"[\w.]{1,64}", re.ASCII)
_HASH = re.compile(r"[0-9a-f]{1,64}")


async def record_apply(
    store: Store, caller: Caller, *, team_file: Mapping[str, Any], entries: Sequence[Mapping[str, Any]]
) -> datetime:
    """Replace what is remembered of these targets, and tell the workers. Returns the time of it."""
    caller.require(Scope.AGENTS_WRITE)
    source = _checked_team_file(team_file)
    text.check_count("entries", entries, MOST_ENTRIES)
    for entry in entries:
        text.check_filled("entries", entry["target_id"], text.KEY)
        _check_hashes(entry["hashes"])
    organization_id = caller.organization_id

    def remember(uow: UnitOfWork) -> datetime:
        for entry in entries:
            uow.put(
                AppliedEntry(
                    id=derived_id("apl", organization_id, entry["target_id"]),
                    organization_id=organization_id,
                    target_id=entry["target_id"],
                    team_file=source,
                    hashes=entry["hashes"],
                    applied_at=uow.now,
                )
            )
        uow.signal(topics.applies_of(organization_id))
        return uow.now

    return await store.write(caller, organization_id, remember)


def _checked_team_file(given: Mapping[str, Any]) -> TeamFile:
    found = TeamFile(**{**given, "ancestry": tuple(given.get("ancestry") or ())})
    text.check_count("team_file", found.ancestry, MOST_ANCESTORS)
    for short in (found.team, *found.ancestry):
        text.check_text("team_file", short, text.KEY)
    for path in (found.repository, found.path):
        text.check_text("team_file", path, _PATH_CHARACTERS)
    return found


def _check_hashes(hashes: object) -> None:
    if not (
        isinstance(hashes, dict)
        and len(hashes) <= MOST_SETTINGS
        and all(
            _SETTING.fullmatch(name) and isinstance(value, str) and _HASH.fullmatch(value)
            for name, value in hashes.items()
        )
    ):
        message = f"`hashes` maps up to {MOST_SETTINGS} settings' names to hashes of up to 64 hexadecimal digits."
        raise InvalidInput(message, "entries")
