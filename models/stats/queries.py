"""Works a period's figures out from the history, the cards and the charges. Writes pay nothing for them."""

import asyncio
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, time, timedelta

from wakeboard.models.errors import BadInput
from wakeboard.models.events.timeline import events_before
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import CardStatus
from wakeboard.models.records.session import Usage
from wakeboard.models.stats.stats import BoardStats, CycleTime, DayStats
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

DEFAULT_DAYS = 30
MAX_DAYS = 366
_DAY = timedelta(days=1)

_MOVES = """
SELECT (at AT TIME ZONE 'UTC')::date AS day, change->>1 AS source, change->>2 AS target, count(*)
FROM events, jsonb_array_elements(changes) change
WHERE board_id = $1 AND kind IN ('CREATED', 'MOVED') AND number > $2 AND number <= $3 AND change->>0 = 'status'
GROUP BY 1, 2, 3"""
_ENDINGS = """
SELECT day, count(*) FILTER (WHERE outcome = 'COMPLETED') AS completed,
       count(*) FILTER (WHERE outcome = 'CANCELLED') AS cancelled,
       CASE WHEN count(seconds) > 0 THEN json_build_object(
           'cards', count(seconds),
           'mean_seconds', avg(seconds),
           'median_seconds', percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds),
           'p85_seconds', percentile_disc(0.85) WITHIN GROUP (ORDER BY seconds)) END AS cycle_time
FROM (SELECT (completed_at AT TIME ZONE 'UTC')::date AS day, outcome,
             CASE WHEN outcome = 'COMPLETED' THEN date_part('epoch', completed_at - started_at) END AS seconds
      FROM cards WHERE board_id = $1 AND completed_at >= $2 AND completed_at < $3) ended
GROUP BY ROLLUP (day)"""
_SPEND = """
SELECT day, sum(tokens) AS tokens, sum(micro_usd) AS micro_usd
FROM charges WHERE board_id = $1 AND day BETWEEN $2 AND $3 GROUP BY day"""
_SPEND_WITHOUT_CARD = """
SELECT coalesce(sum(tokens), 0) AS tokens, coalesce(sum(micro_usd), 0) AS micro_usd
FROM charges WHERE board_id = $1 AND day BETWEEN $2 AND $3
AND session_id IN (SELECT id FROM sessions WHERE card_id IS NULL AND board_id = $1)"""


class _Moves(Row, frozen=True):
    day: date
    # None for new cards.
    source: CardStatus | None
    target: CardStatus
    count: int


class _Endings(Row, frozen=True):
    # None for the whole period.
    day: date | None = None
    completed: int = 0
    cancelled: int = 0
    cycle_time: CycleTime | None = None


class _Spend(Row, frozen=True):
    tokens: int
    micro_usd: int
    # None for the whole period.
    day: date | None = None


async def board_stats(
    store: Store, board: Board, *, since: datetime | None = None, until: datetime | None = None
) -> BoardStats:
    """For each UTC day that the period touches, up to today. `since` is included and `until` is not."""
    days = _days(since, until, store.now())
    if not days:
        return BoardStats(days=[], cycle_time=None, usage_without_card=Usage())
    start, end = datetime.combine(days[0], time(), UTC), datetime.combine(days[-1] + _DAY, time(), UTC)
    (earlier,) = await store.read.all(events_before(board, start))
    moves, endings, spend, (without_card,) = await asyncio.gather(
        store.read.select(_Moves, _MOVES, board.id, earlier.count, board.last_event),
        store.read.select(_Endings, _ENDINGS, board.id, start, end),
        store.read.select(_Spend, _SPEND, board.id, days[0], days[-1]),
        store.read.select(_Spend, _SPEND_WITHOUT_CARD, board.id, days[0], days[-1]),
    )
    ended = defaultdict(_Endings, {row.day: row for row in endings})
    used = defaultdict(Usage, {row.day: Usage(row.tokens, row.micro_usd) for row in spend})

    # Work back from today's counts by undoing moves, so that history from before the period is never read.
    standing: Counter[CardStatus | None] = Counter({each: getattr(board.counts, each.lower()) for each in CardStatus})
    standing[CardStatus.DONE] += board.counts.archived  # Archiving changes nothing of what was done.
    gained: defaultdict[date, Counter[CardStatus | None]] = defaultdict(Counter)
    for move in moves:
        gained[move.day][move.target] += move.count
        gained[move.day][move.source] -= move.count
    for gain in gained.values():
        standing.subtract(gain)

    figures = []
    for day in days:
        standing.update(gained[day])
        figures.append(
            DayStats(
                date=day,
                **{status.lower(): standing[status] for status in CardStatus},
                created=-gained[day][None],
                completed=ended[day].completed,
                cancelled=ended[day].cancelled,
                cycle_time=ended[day].cycle_time,
                usage=used[day],
            )
        )
    return BoardStats(
        days=figures,
        cycle_time=ended[None].cycle_time,
        usage_without_card=Usage(without_card.tokens, without_card.micro_usd),
    )


def _days(since: datetime | None, until: datetime | None, now: datetime) -> list[date]:
    try:
        since, until = _in_utc(since), _in_utc(until)
        if since and until and since > until:
            raise BadInput("`since` is after `until`. Swap them.")
        last = (now if until is None else min(now, until - timedelta.resolution)).date()
        first = since.date() if since else last - (DEFAULT_DAYS - 1) * _DAY
    except OverflowError:
        raise BadInput("That period is outside the calendar.") from None
    count = (last - first).days + 1
    if count > MAX_DAYS:
        raise BadInput(f"That period has {count:,} days. Ask for at most {MAX_DAYS} at a time.")
    return [first + passed * _DAY for passed in range(count)]


def _in_utc(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
