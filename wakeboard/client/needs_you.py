"""`client.needs_you` and `client.reports`: what needs a person, and what happened in a period."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from datetime import datetime

import msgspec

from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import Record, Usage, selection

MOST_LISTED = 500


class _Question(Record, frozen=True):
    options: list[str]


class _Gate(Record, frozen=True):
    revision: int
    eval_threshold: float | None


class _Change(Record, frozen=True):
    state: str
    head: str | None
    landed_as: str | None


class NeedCard(Record, frozen=True):
    """What the actions need to know of an item's card."""

    title: str
    blocked_by: list[str]
    question: _Question | None
    gate: _Gate | None
    change: _Change | None


class Need(Record, frozen=True):
    id: str
    kind: str
    title: str
    message: str
    actions: list[str]
    since: datetime | None
    board_id: str | None
    card_id: str | None
    agent: str | None
    session_id: str | None
    card: NeedCard | None


class NeedsYou(Record, frozen=True):
    count: int
    has_more: bool
    items: list[Need]


class FinishedCard(Record, frozen=True):
    id: str
    board_id: str
    title: str
    note: str | None
    assignee: str | None
    completed_at: datetime
    change: _Change | None

    @property
    def landed_as(self) -> str | None:
        return self.change.landed_as if self.change and self.change.state == "LANDED" else None


class AgentSpend(Record, frozen=True):
    agent: str
    runs: int
    usage: Usage


class RecoveredRun(Record, frozen=True):
    reason: str
    agent: str
    session_id: str
    card_id: str | None
    title: str | None
    at: datetime


class Report(Record, frozen=True):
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
    cards: list[FinishedCard]
    agents: list[AgentSpend]
    recoveries: list[RecoveredRun]
    needs_you: NeedsYou


def _with_sizes(record: type[Record], first: int) -> str:
    """The record's selection, asking for this many entries of each list."""
    fields = selection(record)
    for name in ("items", "cards", "agents", "recoveries"):
        fields = fields.replace(f" {name} {{", f" {name}(first: {first:d}) {{")
    return fields


class NeedsYouCalls(Calls[Mode]):
    @call
    async def get(self, first: int = MOST_LISTED) -> NeedsYou:
        """Everything that will not move without a person, on all boards."""
        data = await self._link.execute(f"{{ needsYou {{ {_with_sizes(NeedsYou, first)} }} }}", repeatable=True)
        return msgspec.convert(data["needsYou"], NeedsYou)

    @stream
    async def watch(self, first: int = MOST_LISTED) -> AsyncGenerator[NeedsYou, None]:
        """The whole list now, and again after each change or outage."""
        document = f"subscription {{ needsYouChanged {{ {_with_sizes(NeedsYou, first)} }} }}"
        async with aclosing(self._link.subscribe(document, dict)) as results:
            async for result in results:
                yield msgspec.convert(result["needsYouChanged"], NeedsYou)


class ReportCalls(Calls[Mode]):
    @call
    async def get(self, since: datetime | None = None, until: datetime | None = None, first: int = 50) -> Report:
        """By default on the last 12 hours. `first` bounds each of its lists, and none of its counts."""
        document = (
            "query($since: DateTime, $until: DateTime)"
            f" {{ report(since: $since, until: $until) {{ {_with_sizes(Report, first)} }} }}"
        )
        data = await self._link.execute(document, {"since": since, "until": until}, repeatable=True)
        return msgspec.convert(data["report"], Report)
