"""The report on a period."""

from collections.abc import Awaitable
from datetime import datetime
from typing import Annotated

from strawberry import ID

from wakeboard.models.needs_you.items import NeedsYou
from wakeboard.models.needs_you.queries import read_needs
from wakeboard.models.records.card import Card
from wakeboard.models.records.session import WakeReason
from wakeboard.models.reports import queries
from wakeboard.models.reports.queries import AgentSpend, RecoveredRun, Report
from wakeboard.schema.cards import CardType
from wakeboard.schema.context import Info
from wakeboard.schema.declare import First, about, field, plain, shows
from wakeboard.schema.needs_you import NeedsYouType
from wakeboard.schema.values import UsageType


@shows(AgentSpend)
class AgentSpendType:
    """One agent's runs that ended in a period."""

    agent: str = plain("Its name.")
    runs: int = plain("How many.")
    usage: UsageType = plain("What they used.")


@shows(RecoveredRun)
class RecoveredRunType:
    """A run that completed after an earlier one had failed, been held back or had its work sent back."""

    reason: WakeReason = plain("Why it was started: RETRY, COOLDOWN, BUDGET_RESTORED or SENT_BACK.")
    agent: str = plain("The name of its agent.")
    session_id: ID = plain("The run.")
    card_id: ID | None = plain("Its card.")
    title: str | None = plain("That card's title.")
    at: datetime = plain("When it ended.")


@shows(Report)
class ReportType:
    """What happened on all boards in a period. A run counts, with all its usage, in the period in which it ended."""

    since: datetime = plain("The start of the period.")
    until: datetime = plain("Its end, which is not included.")
    completed: int = plain("Cards that were completed in it, and not reopened since.")
    landed: int = plain("Those of them whose change has landed.")
    cancelled: int = plain("Cards that were cancelled in it, and not reopened since.")
    runs: int = plain("Runs that ended in it.")
    failed_runs: int = plain("Those of them that failed.")
    recovered: int = plain("Those of them that `recoveries` lists.")
    usage: UsageType = plain("What those runs used.")
    usage_under_way: UsageType = plain("What the runs that are going on now have used so far.")

    @field(list[CardType])
    @staticmethod
    def cards(root: Report, info: Info, first: First = None) -> Awaitable[list[Card]]:
        """The completed cards, the latest first."""
        return queries.completed_cards(info.context.store, root, first)

    @field(list[AgentSpendType])
    @staticmethod
    def agents(root: Report, info: Info, first: First = None) -> Awaitable[list[AgentSpend]]:
        """What each agent used, the dearest first."""
        return queries.spend_by_agent(info.context.store, root, first)

    @field(list[RecoveredRunType])
    @staticmethod
    def recoveries(root: Report, info: Info, first: First = None) -> Awaitable[list[RecoveredRun]]:
        """What recovered by itself, the latest first."""
        return queries.recovered_runs(info.context.store, root, first)

    @field(NeedsYouType)
    @staticmethod
    def needs_you(root: Report, info: Info) -> Awaitable[NeedsYou]:
        """What needs a person now, whatever the period."""
        return read_needs(info.context.store, info.context.caller)


@field(ReportType)
def report(
    info: Info,
    since: Annotated[datetime | None, about("By default 12 hours before `until`, and at most 366 days.")] = None,
    until: Annotated[datetime | None, about("By default now.")] = None,
) -> Awaitable[Report]:
    """What was finished, what it cost, what recovered and what needs a person. For a key with agents:read."""
    return queries.read_report(info.context.store, info.context.caller, since=since, until=until)
