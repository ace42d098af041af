from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from wakeboard.models import duties, text
from wakeboard.models.ids import derived_id
from wakeboard.models.records.agent import fold
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.notifier import Announced, Notifier
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

MOST_ENTRIES = 5_000
_CURSOR_CHARACTERS = 200
_WORK = "sending these notifications"
_NOTIFIER = NamedQuery(Notifier, "SELECT * FROM notifiers WHERE id = wanted.id", id="text")


async def claim_notifier(store: Store, caller: Caller, *, name: str, holder: str) -> Notifier:
    blank = _blank(caller, name, holder)

    def rule(uow: UnitOfWork) -> Notifier:
        return uow.put(duties.claimed(uow, uow.get(_NOTIFIER(blank.id)) or blank, holder, _WORK))

    return await store.write(caller, caller.organization_id, rule, expects=[_NOTIFIER(blank.id)])


async def advance_notifier(
    store: Store,
    caller: Caller,
    *,
    name: str,
    holder: str,
    announced: Mapping[str, Any] | None = None,
    release: bool | None = None,
) -> Notifier:
    """Renews the lease. `announced` replaces what was stored."""
    blank = _blank(caller, name, holder)
    progress = None if announced is None else _announced_from(announced)

    def rule(uow: UnitOfWork) -> Notifier:
        notifier = duties.renewed(uow, uow.get(_NOTIFIER(blank.id)) or blank, holder, _WORK)
        notifier = replace(notifier, announced=progress or notifier.announced)
        return uow.put(duties.released(notifier) if release else notifier)

    return await store.write(caller, caller.organization_id, rule, expects=[_NOTIFIER(blank.id)])


def _blank(caller: Caller, name: str, holder: str) -> Notifier:
    caller.require(Scope.SESSIONS_WRITE)
    caller.require(Scope.AGENTS_READ)
    text.check_filled("name", name, text.KEY)
    text.check_filled("holder", holder, text.KEY)
    notifier_id = derived_id("ntf", caller.organization_id, fold(name))
    return Notifier(id=notifier_id, organization_id=caller.organization_id, name=name.strip())


def _announced_from(values: Mapping[str, Any]) -> Announced:
    need_ids, cursors = values.get("need_ids") or (), values.get("done_cursors") or ()
    for field, entries in (("need_ids", need_ids), ("done_cursors", cursors)):
        text.check_count(field, entries, MOST_ENTRIES)
    for need_id in need_ids:
        text.check_text("need_ids", need_id, text.KEY)
    for part in (part for pair in cursors for part in pair):
        text.check_text("done_cursors", part, _CURSOR_CHARACTERS)
    return Announced(
        need_ids=tuple(need_ids),
        done_since=_in_utc("done_since", values.get("done_since")),
        done_cursors=tuple(cursors),
        reported_until=_in_utc("reported_until", values.get("reported_until")),
    )


def _in_utc(field: str, moment: datetime | None) -> datetime | None:
    try:
        return moment and moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except OverflowError:
        raise InvalidInput("That time is outside the calendar.", field) from None
