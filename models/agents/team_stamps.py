"""Tells a view of the whole team when it is worth reading again. Agents, schedules and usage have no events."""

from collections.abc import AsyncGenerator
from datetime import UTC

from wakeboard.models.feed import topics
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class TeamStamps(Row, frozen=True):
    agents: str
    boards: str
    schedules: str
    sessions: str


def _stamp(of_row: str, rows: str) -> str:
    return f"(SELECT md5(coalesce(string_agg(concat_ws(' ', id, {of_row}), ',' ORDER BY id), '')) FROM {rows})"


_OURS = "WHERE organization_id = $1"
_RUNS = f"SELECT id, status, card_id, tokens, micro_usd FROM sessions {_OURS}"
# The runs that ended last are among them, since a stopped run may still report its usage.
_ACTIVE_RUNS = f"""(({_RUNS} AND status = 'RUNNING') UNION ALL
    ({_RUNS} AND ended_at IS NOT NULL AND started_at IS NOT NULL ORDER BY ended_at DESC LIMIT 20)) active"""

# PostgreSQL gives a row a new xmin at each write. A session's would change with every heartbeat, so it is not used.
# An agent shows its spending, which follows from its runs and starts anew with the day, and its cooldown.
_STAMPS = f"""
    SELECT md5(concat(agents, cooldowns, runs, $2::date)) AS agents, md5(concat(agents, boards)) AS boards,
           schedules, md5(concat(agents, runs, queued, newest)) AS sessions
    FROM (SELECT {_stamp("xmin", f"agents {_OURS}")} AS agents,
                 {_stamp("cooldowns", f"boards {_OURS}")} AS cooldowns,
                 {_stamp("era, last_event", f"boards {_OURS} AND opened")} AS boards,
                 {_stamp("xmin", f"schedules {_OURS}")} AS schedules,
                 {_stamp("status, card_id, tokens, micro_usd", _ACTIVE_RUNS)} AS runs,
                 (SELECT count(*) FROM sessions {_OURS} AND status = 'QUEUED') AS queued,
                 (SELECT max(id) FROM sessions {_OURS}) AS newest
          OFFSET 0) parts"""


def follow_team(store: Store, caller: Caller) -> AsyncGenerator[TeamStamps, None]:
    """The stamps now, then whenever one differs. Close it with `aclosing`.

    Most changes are found by the bus's backstop, so that no write pays for a signal.
    """
    caller.require(Scope.AGENTS_READ)
    organization_id = caller.organization_id

    async def read() -> TeamStamps:
        today = store.now().astimezone(UTC).date()
        (stamps,) = await store.read.on_indexes(lambda select: select(TeamStamps, _STAMPS, organization_id, today))
        return stamps

    return store.watches.follow(("team", organization_id), [topics.rights_of(organization_id)], read)
