"""What agents have spent, and whether they may spend more."""

from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.records.agent import Agent, BudgetPeriod
from wakeboard.models.records.charge import Charge
from wakeboard.models.records.session import MOST_USAGE, Session, Usage
from wakeboard.models.refusals import OverBudget
from wakeboard.models.storage.query import NamedQuery, Query
from wakeboard.models.storage.rows import Record
from wakeboard.models.unit_of_work import UnitOfWork


class Spent(Record, frozen=True, kw_only=True):
    """The sum of an agent's charges in its present period, those of the trees it started included."""

    tokens: int
    micro_usd: int


class Allowance(msgspec.Struct, frozen=True):
    """What is left of a budget. None is no cap."""

    tokens: int | None = None
    micro_usd: int | None = None


CHARGE = NamedQuery(Charge, "SELECT * FROM charges WHERE id = wanted.id", id="text")
_SPENT = NamedQuery(
    Spent,
    f"""SELECT wanted.agent AS id, least(coalesce(sum(tokens), 0), {MOST_USAGE}) AS tokens,
               least(coalesce(sum(micro_usd), 0), {MOST_USAGE}) AS micro_usd
        FROM charges WHERE (agent_id = wanted.agent OR root_agent_id = wanted.agent) AND day >= wanted.since""",
    agent="text",
    since="date",
)


def period_of(agent: Agent) -> BudgetPeriod:
    return agent.budget.period if agent.budget else BudgetPeriod.DAY


def spent_by(agent: Agent, now: datetime) -> Query[Spent]:
    return _SPENT(agent.id, period_of(agent).first_day(now))


def payers(uow: UnitOfWork, agent_id: str, root_agent_id: str) -> list[Agent]:
    """The agents whose budgets a session draws on: its own and its root's, where they have one."""
    queries = [AGENT(payer_id) for payer_id in dict.fromkeys((agent_id, root_agent_id))]
    uow.expect(queries)
    return [agent for agent in map(uow.require, queries) if agent.budget]


def allowance(uow: UnitOfWork, *agents: Agent) -> Allowance:
    """What is left of the tightest of these agents' budgets."""
    tokens, micro_usd = [], []
    for agent in agents:
        if budget := agent.budget:
            spent = uow.require(spent_by(agent, uow.now))
            if budget.tokens is not None:
                tokens.append(max(budget.tokens - spent.tokens, 0))
            if budget.micro_usd is not None:
                micro_usd.append(max(budget.micro_usd - spent.micro_usd, 0))
    return Allowance(min(tokens, default=None), min(micro_usd, default=None))


def over_budget(uow: UnitOfWork, *agents: Agent) -> OverBudget | None:
    for agent in agents:
        left = allowance(uow, agent)
        if 0 in (left.tokens, left.micro_usd):
            period = period_of(agent)
            return OverBudget(
                f"{agent.name} has spent its budget for the {period.lower()}."
                f" Raise it, or wait until {period.end(uow.now):%Y-%m-%d %H:%M} UTC."
            )
    return None


def charge(uow: UnitOfWork, session: Session, more: Usage) -> None:
    day = uow.now.astimezone(UTC).date()
    charge_id = f"{session.id}:{day}"
    so_far = uow.get(CHARGE(charge_id)) or Charge(
        id=charge_id,
        session_id=session.id,
        agent_id=session.agent_id,
        root_agent_id=session.root_agent_id,
        board_id=session.board_id,
        day=day,
    )
    totals = [uow.require(spent_by(a, uow.now)) for a in payers(uow, session.agent_id, session.root_agent_id)]
    sums: list[Charge | Spent] = [so_far, *totals]
    for total in sums:
        uow.put(replace(total, tokens=total.tokens + more.tokens, micro_usd=total.micro_usd + more.micro_usd))
