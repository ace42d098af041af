"""Each figure is read from an index by time, so a report costs what its period holds, however long the history is."""

from datetime import UTC, datetime, timedelta

import msgspec

from wakeboard.models.errors import BadInput
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import MOST_USAGE, Usage, WakeReason
from wakeboard.models.storage.paging import page_size
from wakeboard.models.storage.reader import Select
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

DEFAULT_PERIOD = timedelta(hours=12)
LONGEST_PERIOD = timedelta(days=366)

_CLOSED_CARDS = """FROM boards, LATERAL (
    SELECT * FROM cards WHERE board_id = boards.id AND completed_at >= $2 AND completed_at < $3 OFFSET 0) card
    WHERE boards.organization_id = $1"""
_ENDED_RUNS = "FROM sessions WHERE organization_id = $1 AND ended_at >= $2 AND ended_at < $3 AND started_at IS NOT NULL"
_RECOVERED = "status = 'COMPLETED' AND wake_reason IN ('RETRY', 'COOLDOWN', 'BUDGET_RESTORED', 'SENT_BACK')"
_USAGE = f"""json_build_object('tokens', least(coalesce(sum(tokens), 0), {MOST_USAGE}),
                              'micro_usd', least(coalesce(sum(micro_usd), 0), {MOST_USAGE}))"""


class _CardCounts(Row, frozen=True):
    completed: int
    landed: int
    cancelled: int


class _RunCounts(Row, frozen=True):
    runs: int
    failed_runs: int
    recovered: int
    usage: Usage
    usage_under_way: Usage


class Report(msgspec.Struct, frozen=True, kw_only=True):
    organization_id: str
    since: datetime
    until: datetime
    completed: int
    landed: int
    cancelled: int
    runs: int
    failed_runs: int
    recovered: int
    usage: Usage
    usage_under_way: Usage

    @property
    def period(self) -> tuple[str, datetime, datetime]:
        return self.organization_id, self.since, self.until


class AgentSpend(Row, frozen=True):
    agent: str
    runs: int
    usage: Usage


class RecoveredRun(Row, frozen=True):
    reason: WakeReason
    agent: str
    session_id: str
    card_id: str | None
    title: str | None
    at: datetime


async def read_report(
    store: Store, caller: Caller, *, since: datetime | None = None, until: datetime | None = None
) -> Report:
    caller.require(Scope.AGENTS_READ)
    start, end = _period(since, until, store.now())
    period = caller.organization_id, start, end
    of_cards = f"""SELECT count(*) FILTER (WHERE outcome = 'COMPLETED') AS completed,
                          count(*) FILTER (WHERE outcome = 'COMPLETED' AND change->>'state' = 'LANDED') AS landed,
                          count(*) FILTER (WHERE outcome = 'CANCELLED') AS cancelled {_CLOSED_CARDS}"""
    of_runs = f"""SELECT count(*) AS runs, count(*) FILTER (WHERE status = 'FAILED') AS failed_runs,
                         count(*) FILTER (WHERE {_RECOVERED}) AS recovered, {_USAGE} AS usage,
                         (SELECT {_USAGE} FROM sessions WHERE organization_id = $1 AND status = 'RUNNING')
                             AS usage_under_way {_ENDED_RUNS}"""

    async def read(select: Select) -> Report:
        (cards,), (runs,) = await select(_CardCounts, of_cards, *period), await select(_RunCounts, of_runs, *period)
        figures = msgspec.structs.asdict(cards) | msgspec.structs.asdict(runs)
        return Report(organization_id=caller.organization_id, since=start, until=end, **figures)

    return await store.read.on_indexes(read)


async def completed_cards(store: Store, report: Report, first: int | None) -> list[Card]:
    """The latest first."""
    sql = f"""SELECT card.* FROM (
                  SELECT card.id {_CLOSED_CARDS} AND outcome = 'COMPLETED' ORDER BY completed_at DESC, card.id LIMIT $4
              ) latest, LATERAL (SELECT * FROM cards WHERE id = latest.id OFFSET 0) card"""
    return await store.read.on_indexes(lambda select: select(Card, sql, *report.period, page_size(first)))


async def spend_by_agent(store: Store, report: Report, first: int | None) -> list[AgentSpend]:
    """The dearest first."""
    sql = f"""SELECT max(agent) AS agent, count(*) AS runs, {_USAGE} AS usage
              FROM (SELECT agent_id, agent, tokens, micro_usd {_ENDED_RUNS} OFFSET 0) ended
              GROUP BY agent_id ORDER BY sum(micro_usd) DESC, sum(tokens) DESC, agent_id LIMIT $4"""
    return await store.read.on_indexes(lambda select: select(AgentSpend, sql, *report.period, page_size(first)))


async def recovered_runs(store: Store, report: Report, first: int | None) -> list[RecoveredRun]:
    """The latest first."""
    sql = f"""SELECT wake_reason AS reason, agent, id AS session_id, card_id, ended_at AS at,
                     (SELECT title FROM cards WHERE id = sessions.card_id) AS title
              {_ENDED_RUNS} AND {_RECOVERED} ORDER BY ended_at DESC LIMIT $4"""
    return await store.read.on_indexes(lambda select: select(RecoveredRun, sql, *report.period, page_size(first)))


def _period(since: datetime | None, until: datetime | None, now: datetime) -> tuple[datetime, datetime]:
    try:
        end = _in_utc(until) if until else now
        start = _in_utc(since) if since else end - DEFAULT_PERIOD
    except OverflowError:
        raise BadInput("That period is outside the calendar.") from None
    if start > end:
        raise BadInput("`since` is after the end of the period. Give an earlier time.")
    if end - start > LONGEST_PERIOD:
        raise BadInput(f"A report covers at most {LONGEST_PERIOD.days} days.")
    return start, end


def _in_utc(moment: datetime) -> datetime:
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
