from datetime import date

import msgspec

from wakeboard.models.records.session import Usage


class CycleTime(msgspec.Struct, frozen=True):
    """From a card's first claim to its completion."""

    cards: int
    mean_seconds: float
    median_seconds: float
    p85_seconds: float


class DayStats(msgspec.Struct, frozen=True, kw_only=True):
    date: date
    # The cards in each column as the day ended.
    todo: int
    doing: int
    blocked: int
    done: int
    created: int
    completed: int
    cancelled: int
    cycle_time: CycleTime | None
    usage: Usage


class BoardStats(msgspec.Struct, frozen=True, kw_only=True):
    days: list[DayStats]
    cycle_time: CycleTime | None
    usage_without_card: Usage

    @property
    def created(self) -> int:
        return sum(day.created for day in self.days)

    @property
    def completed(self) -> int:
        return sum(day.completed for day in self.days)

    @property
    def cancelled(self) -> int:
        return sum(day.cancelled for day in self.days)

    @property
    def usage(self) -> Usage:
        return Usage(sum(day.usage.tokens for day in self.days), sum(day.usage.micro_usd for day in self.days))
