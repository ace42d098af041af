"""A board's figures over a period."""

import datetime

from wakeboard.models.stats.queries import MAX_DAYS
from wakeboard.models.stats.stats import BoardStats, CycleTime, DayStats
from wakeboard.schema.declare import plain, shows
from wakeboard.schema.values import UsageType


@shows(CycleTime)
class CycleTimeType:
    """How long completed cards took from their first claim. Those that nobody claimed are left out."""

    cards: int = plain("How many cards were measured.")
    mean_seconds: float = plain("Their average.")
    median_seconds: float = plain("Half took no longer than this.")
    p85_seconds: float = plain("85 in 100 took no longer than this.")


@shows(DayStats)
class DayStatsType:
    """One UTC day of a board."""

    date: datetime.date = plain("The day.")
    todo: int = plain("Cards in todo as the day ended, or now if it is today.")
    doing: int = plain("Cards in doing by then.")
    blocked: int = plain("Cards in blocked by then.")
    done: int = plain("Cards in done by then.")
    created: int = plain("Cards added that day.")
    completed: int = plain("Cards completed that day and not reopened since.")
    cancelled: int = plain("Cards cancelled that day and not reopened since.")
    cycle_time: CycleTimeType | None = plain("Of the cards completed that day. Null if none was measured.")
    usage: UsageType = plain("What the board's sessions used that day.")


@shows(BoardStats)
class BoardStatsType:
    """A board's figures over whole UTC days."""

    days: list[DayStatsType] = plain("Every day of the period, oldest first.", most=MAX_DAYS)
    created: int = plain("Cards added in the period.")
    completed: int = plain("Cards completed in the period: its throughput.")
    cancelled: int = plain("Cards cancelled in the period.")
    cycle_time: CycleTimeType | None = plain("Of the cards completed in the period. Null if none was measured.")
    usage: UsageType = plain("What the board's sessions used in the period.")
    usage_without_card: UsageType = plain("The part of `usage` that shows on no card, such as digests.")
