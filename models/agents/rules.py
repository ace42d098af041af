"""Hiring, changing and deleting agents. All of it happens under the organization's lock."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from msgspec.structs import replace

from wakeboard.models import follow_ups, text
from wakeboard.models.access.withholding import may_read
from wakeboard.models.agents import cooldowns
from wakeboard.models.agents.members import find_member, member, members
from wakeboard.models.agents.seats import find_ceo, leads_of, reseat
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.feed import topics
from wakeboard.models.ids import board_of, new_id
from wakeboard.models.named_queries.agents import AGENT, EVERY_AGENT
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.records.agent import Agent, Budget, Colleagues, fold
from wakeboard.models.records.board import Board
from wakeboard.models.records.caller import Tool
from wakeboard.models.refusals import InvalidInput, NameTaken
from wakeboard.models.unit_of_work import UnitOfWork

ROSTER = 500
MOST_RETRIES = 100
MOST_QUESTIONS = 100
LONGEST_WAIT_SECONDS = 3_600


class AgentFields(TypedDict, total=False):
    """What is left out stays as it is, and None restores the default."""

    description: str | None
    ceo: bool | None
    board: bool | None
    roster: Sequence[str] | None
    budget: Mapping[str, Any] | None
    colleagues: Mapping[str, Any] | None
    tools: Sequence[str] | None
    retries: int | None


def hire(uow: UnitOfWork, name: str, fields: AgentFields) -> Agent:
    organization_id = uow.caller.organization_id
    check_new_name(uow, "name", name)
    agent = Agent(
        id=new_id("agt"),
        organization_id=organization_id,
        name=name.strip(),
        folded_name=fold(name),
        created_at=uow.now,
    )
    uow.add(Board(id=board_of(agent.id), organization_id=organization_id, owner_id=agent.id, created_at=uow.now))
    uow.own(board_of(agent.id))
    return _change(uow, uow.put(agent), fields)


def check_new_name(uow: UnitOfWork, field: str, name: str, of: Agent | None = None) -> None:
    text.check_filled(field, name, text.NAME)
    if not name.strip().isprintable():
        raise InvalidInput("A name is one line, with no control or invisible characters.", field)
    if (taken := find_member(uow, uow.caller.organization_id, name)) and taken != of:
        raise NameTaken(f"There is already an agent named {taken.name}. Choose another name, or update that one.")


def lock_every_board(uow: UnitOfWork, organization_id: str) -> tuple[list[Agent], list[str]]:
    """So that nobody can be handing an agent a card meanwhile. Returns all agents, deleted too, and their boards."""
    team = uow.find(EVERY_AGENT(organization_id), lambda agent: agent.organization_id == organization_id)
    board_ids = [board_of(agent.id) for agent in team]
    uow.hold(board_ids)
    uow.expect(map(BOARD, board_ids))
    return team, board_ids


def update(uow: UnitOfWork, name: str, fields: AgentFields) -> Agent:
    before = member(uow, name)
    agent = _change(uow, before, fields)
    if (agent.budget, agent.seat_id) != (before.budget, before.seat_id):
        sweep_by(uow, before.budget_board_id, uow.now)  # It may owe a review there that it can no longer do.
    if agent.budget != before.budget:
        uow.follow_up(follow_ups.BudgetChanged(agent))
    return agent


def delete(uow: UnitOfWork, name: str) -> Agent:
    before = member(uow, name)
    _, board_ids = lock_every_board(uow, before.organization_id)
    for lead in leads_of(uow, before):
        uow.put(replace(lead, roster=tuple(name for name in lead.roster if name != before.name)))
    gone = replace(before, deleted_at=uow.now, folded_name=None, ceo=False, board=False, roster=(), seat_owner_id=None)
    reseat(uow, before, uow.put(gone))
    cooldowns.follow_agents(uow, [(before, gone)])
    uow.follow_up(follow_ups.AgentDeleted(before, board_ids))
    for board in map(uow.board, board_ids):
        if board.gating and board.gating.counts.in_review:
            sweep_by(uow, board.id, uow.now)  # It may have been a reviewer.
    return gone


def _change(uow: UnitOfWork, before: Agent, fields: AgentFields) -> Agent:
    changes: dict[str, Any] = {}
    if "description" in fields:
        text.check_text("description", fields["description"], text.PROSE)
        changes["description"] = fields["description"] or ""
    if "board" in fields:
        changes["board"] = bool(fields["board"])
    if "ceo" in fields:
        changes["ceo"] = bool(fields["ceo"])
        ceo = find_ceo(uow, before.organization_id)
        if fields["ceo"] and ceo and ceo.id != before.id:
            ceo_named = ceo.name if may_read(uow.caller, Agent) else "Another agent"
            raise InvalidInput(f"{ceo_named} is the CEO, and there can be only one. Change that agent first.", "ceo")
    if "budget" in fields:
        changes["budget"] = budget_from(fields["budget"] or {})
    if "colleagues" in fields:
        changes["colleagues"] = colleagues_from(fields["colleagues"] or {})
    if "tools" in fields:
        changes["tools"] = None if fields["tools"] is None else _tools(fields["tools"])
    if "retries" in fields:
        changes["retries"] = retries_from(fields["retries"])
    if "roster" in fields:
        text.check_count("roster", fields["roster"] or (), ROSTER)
        changes["roster"] = tuple(agent.name for agent in members(uow, fields["roster"] or ()))
    reseat(uow, before, uow.put(replace(before, **changes)))
    uow.signal(topics.rights_of(before.organization_id))
    return uow.require(AGENT(before.id))


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def retries_from(retries: int | None) -> int:
    if not 0 <= (retries or 0) <= MOST_RETRIES:
        raise InvalidInput(f"An agent may have 0 to {MOST_RETRIES} retries.", "retries")
    return retries or 0


def budget_from(values: Mapping[str, Any]) -> Budget | None:
    budget = Budget(**_given(values))
    caps = [cap for cap in (budget.tokens, budget.micro_usd) if cap is not None]
    if any(cap < 0 for cap in caps):
        raise InvalidInput("A budget cannot be negative.", "budget")
    return budget if caps else None


def colleagues_from(values: Mapping[str, Any]) -> Colleagues:
    colleagues = Colleagues(**_given(values))
    if not 0 <= colleagues.max_questions <= MOST_QUESTIONS:
        raise InvalidInput(f"A session may ask 0 to {MOST_QUESTIONS} questions.", "colleagues")
    if not 1 <= colleagues.timeout_seconds <= LONGEST_WAIT_SECONDS:
        raise InvalidInput(f"A question may wait 1 to {LONGEST_WAIT_SECONDS:,} seconds.", "colleagues")
    if colleagues.ask is None:
        return colleagues
    text.check_count("colleagues", colleagues.ask, ROSTER)
    for name in colleagues.ask:
        text.check_filled("colleagues", name, text.NAME)
    return replace(colleagues, ask=tuple(name.strip() for name in colleagues.ask))


def _tools(names: Sequence[str]) -> tuple[Tool, ...]:
    if unknown := [name for name in names if name not in set(Tool)]:
        raise InvalidInput(f"There is no tool {text.quoted(unknown[0])}. The tools are {', '.join(Tool)}.", "tools")
    return tuple(Tool(name) for name in dict.fromkeys(names))
