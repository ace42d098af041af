import unicodedata
from datetime import UTC, date, datetime, time, timedelta
from enum import auto
from typing import Annotated, Any

import msgspec

from wakeboard.models.ids import board_of
from wakeboard.models.records.caller import Tool
from wakeboard.models.storage.columns import Column, References, table
from wakeboard.models.storage.rows import Choice, Record


def fold(name: str) -> str:
    """Names match without regard to case, outer spaces, or how an accent was typed."""
    return unicodedata.normalize("NFC", name.strip().casefold())


class BudgetPeriod(Choice):
    DAY = auto()
    WEEK = auto()
    MONTH = auto()

    def first_day(self, now: datetime) -> date:
        today = now.astimezone(UTC).date()
        if self is BudgetPeriod.MONTH:
            return today.replace(day=1)
        return today - timedelta(days=today.weekday() if self is BudgetPeriod.WEEK else 0)

    def end(self, now: datetime) -> datetime:
        longest = {BudgetPeriod.DAY: 1, BudgetPeriod.WEEK: 7, BudgetPeriod.MONTH: 31}[self]
        within_next = datetime.combine(self.first_day(now) + timedelta(days=longest), time(), UTC)
        return datetime.combine(self.first_day(within_next), time(), UTC)


class Budget(msgspec.Struct, frozen=True):
    tokens: int | None = None
    micro_usd: int | None = None
    period: BudgetPeriod = BudgetPeriod.DAY


class Colleagues(msgspec.Struct, frozen=True):
    """Whom the agent may ask, and whether it answers."""

    ask: tuple[str, ...] | None = None
    answer: bool = True
    max_questions: int = 10
    timeout_seconds: int = 300
    crew: bool = False


@table("agents", unique=[("organization_id", "folded_name")], indexes=[("organization_id", "id")])
class Agent(Record, frozen=True, kw_only=True):
    organization_id: Annotated[str, References("Organization")]
    name: str
    # Cleared on deletion, which frees the name.
    folded_name: str | None
    description: str = ""
    ceo: bool = False
    board: bool = False
    roster: tuple[str, ...] = ()
    # The owner of the board that its sessions work on. seats.py keeps it current.
    seat_owner_id: Annotated[str | None, References("Agent", db_constraint=False)] = None
    budget: Budget | None = None
    colleagues: Colleagues = Colleagues()
    tools: tuple[Tool, ...] | None = None
    # How often an interrupted card starts again by itself.
    retries: Annotated[int, Column(db_default=0)] = 0
    created_at: datetime
    deleted_at: datetime | None = None

    @classmethod
    def stand_ins(cls, stored: dict[str, Any], damaged: set[str]) -> dict[str, Any]:
        """It may spend nothing, or ask and answer nobody, until that is set again."""
        known = {"budget": Budget(tokens=0), "colleagues": Colleagues(ask=(), answer=False)}
        return {name: known[name] for name in damaged & known.keys()}

    @property
    def lock_id(self) -> str:
        return self.organization_id

    @property
    def live(self) -> bool:
        return self.deleted_at is None

    @property
    def seat_id(self) -> str | None:
        return self.seat_owner_id and board_of(self.seat_owner_id)

    @property
    def budget_board_id(self) -> str:
        """The board whose row records that the agent is out of budget: its seat or, if it has none, its own."""
        return board_of(self.seat_owner_id or self.id)
