"""Storing output. One call carries many runs, and costs one look-up and one statement however many there are."""

import asyncio
from collections.abc import Sequence

from wakeboard.models import text
from wakeboard.models.errors import Forbidden
from wakeboard.models.feed import topics
from wakeboard.models.output import rules
from wakeboard.models.output.rules import Append
from wakeboard.models.privacy.content import may_run
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.output import Output, OutputEntry
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.storage.json_codec import encode
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class _Target(Row, frozen=True):
    organization_id: str
    agent: str
    board_id: str | None
    has_started: bool
    output: Output | None


_TARGET = NamedQuery(
    _Target,
    """SELECT organization_id, agent, board_id, started_at IS NOT NULL AS has_started,
              (SELECT outputs FROM outputs WHERE id = wanted.id) AS output
       FROM sessions WHERE id = wanted.id""",
    id="text",
)
_TOTALS = ", ".join(Output.__struct_fields__)
_ENTRY = ", ".join(OutputEntry.__struct_fields__)
# Rows are locked in the order of their ids, so that two calls never wait for each other.
_STORE = f"""
WITH advanced AS (
    INSERT INTO outputs ({_TOTALS}) SELECT {_TOTALS} FROM json_populate_recordset(NULL::outputs, $1::json) ORDER BY id
    ON CONFLICT (id) DO UPDATE SET ({_TOTALS}) = ({", ".join(f"excluded.{name}" for name in Output.__struct_fields__)})
    WHERE outputs.version = excluded.version - 1 RETURNING id
), added AS (
    INSERT INTO output_entries ({_ENTRY}) SELECT {_ENTRY} FROM json_populate_recordset(NULL::output_entries, $2::json)
    WHERE session_id IN (SELECT id FROM advanced)
)
SELECT ARRAY(SELECT id FROM advanced)"""
# A row that is locked is being erased or redacted. If it stays, the next trim takes it.
_TRIM = """DELETE FROM output_entries WHERE id = ANY(ARRAY(
               SELECT id FROM output_entries WHERE session_id = $1 AND size_so_far > $2 AND size_so_far <= $3
               FOR UPDATE SKIP LOCKED))"""


async def append_output(store: Store, caller: Caller, appends: Sequence[Append]) -> int:
    """For a gateway, or a session for itself. Returns how many entries were new.

    A gateway may go on after the session's end, since a run that is told to stop has last words.
    """
    if caller.session_id and all(append.session_id == caller.session_id for append in appends):
        caller.require_live()
    else:
        caller.require(Scope.SESSIONS_WRITE)
    rules.check(appends)
    added = 0
    while appends:
        count, appends = await _try_to_append(store, caller, appends)
        added += count
    return added


async def _try_to_append(store: Store, caller: Caller, appends: Sequence[Append]) -> tuple[int, list[Append]]:
    """Returns how many entries it stored, and the appends whose output another call changed meanwhile."""
    found = await asyncio.gather(*[store.read.all(_TARGET(append.session_id)) for append in appends])
    now, by_session = store.now(), caller.session_id is not None
    outputs: list[Output] = []
    entries: list[OutputEntry] = []
    trims: dict[str, int] = {}
    board_ids: set[str] = set()
    for append, rows in zip(appends, found, strict=True):
        target = _permitted(caller, append.session_id, rows)
        before = target.output or Output(id=append.session_id, organization_id=target.organization_id)
        after, fresh = rules.extend(before, append, now, by_session=by_session)
        if fresh:
            outputs.append(after)
            entries += fresh
            board_ids.add(target.board_id or "")
            if through := rules.trim_through(before, after):
                trims[after.id] = through
    if not outputs:
        return 0, []

    async with store.read.callers_connection() as connection:
        stored = set(await connection.fetchval(_STORE, encode(outputs), encode(entries)))
        store.bus.signal(topics.output_of(caller.organization_id), " ".join(stored | board_ids).encode())
        for session_id in stored & trims.keys():
            await connection.execute(_TRIM, session_id, rules.KEPT_AT_START, trims[session_id])
    overtaken = {output.id for output in outputs} - stored
    count = sum(entry.session_id in stored for entry in entries)
    return count, [append for append in appends if append.session_id in overtaken]


def _permitted(caller: Caller, session_id: str, found: list[_Target]) -> _Target:
    if not found or found[0].organization_id != caller.organization_id:
        raise InvalidInput(f"There is no session {text.quoted(session_id)}.", "session_id")
    (target,) = found
    if caller.is_key and not may_run(caller, target.agent):
        raise Forbidden(f"This key may not run the sessions of {target.agent}.")
    if not target.has_started:
        raise InvalidInput(f"Session {session_id} has not been started. Start it first.", "session_id")
    return target
