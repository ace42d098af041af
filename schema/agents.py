from datetime import datetime
from typing import Annotated

import strawberry

from wakeboard.models import refusals as no
from wakeboard.models.agents import commands, queries
from wakeboard.models.boards.queries import find_board, require_reader
from wakeboard.models.records.agent import Agent, Budget, BudgetPeriod, Colleagues
from wakeboard.models.records.board import Board
from wakeboard.models.records.recovery import Cooldown
from wakeboard.models.records.session import Usage
from wakeboard.models.storage.paging import Page
from wakeboard.schema.boards import BoardType
from wakeboard.schema.connections import AgentConnection, Node
from wakeboard.schema.context import Info
from wakeboard.schema.declare import (
    After,
    First,
    about,
    field,
    given,
    holding,
    input_type,
    may_be_withheld,
    optional,
    payload,
    plain,
    shows,
)
from wakeboard.schema.results import mutation
from wakeboard.schema.scalars import BigInt
from wakeboard.schema.values import UsageType


@shows(Budget)
class BudgetType:
    """What an agent may spend in each period."""

    tokens: BigInt | None = plain("The cap on tokens, if any.")
    micro_usd: BigInt | None = plain("The cap on money, if any, in millionths of a US dollar.")
    period: BudgetPeriod = plain("How often it starts anew.")


@shows(Colleagues)
class ColleaguesType:
    """Whom an agent may ask, and whether it answers."""

    ask: list[str] | None = plain("The only agents that it may ask. Null is any colleague.")
    answer: bool = plain("Whether it answers questions.")
    max_questions: int = plain("How many questions a session may ask.")
    timeout_seconds: int = plain("How long a question waits.")
    crew: bool = plain("Whether running sessions on its board are colleagues too.")


@shows(Cooldown)
class CooldownType:
    """Why no session of an agent starts for now."""

    until: datetime = plain("When the wait ends. One run then goes first, and the others follow once it works.")
    reason: str = plain("The stop reason that caused it, such as `rate_limited`, or `repeated_failures`.")
    session_id: strawberry.ID = plain("The session that ended for that reason.")
    probe_id: strawberry.ID | None = plain("The session that has gone first, once the wait is over.")


@shows(Agent)
@may_be_withheld
class AgentType(Node):
    """A member of the team."""

    name: str = plain("Unique among live agents, whatever the letter case.")
    description: str = plain("What it is good for. Teammates read this.")
    ceo: bool = plain("Whether it owns the company board.")
    board: bool = plain("Whether it seats itself and its roster on a board of its own.")
    roster: list[str] = plain("The agents that it may delegate to.")
    budget: BudgetType | None = plain("Null if it has no cap.")
    colleagues: ColleaguesType = plain("Its settings for questions.")
    tools: list[str] | None = plain("The only tools that its sessions have. Null is all of them.")
    retries: int = plain("How often an interrupted card starts again by itself.")
    created_at: datetime = plain("When it was created.")
    deleted_at: datetime | None = plain("When it was deleted, if it was.")

    @field(BoardType | None)
    @staticmethod
    async def seat(root: Agent, info: Info) -> Board | None:
        """The board that its sessions work on. Null if it has none, or the caller cannot reach it."""
        if info.context.caller.is_key:  # The answer to its write may have had the seat withheld.
            require_reader(info.context.caller)
        return await find_board(info.context.store, info.context.caller, root.seat_id) if root.seat_id else None

    @field(UsageType)
    @staticmethod
    async def spent(root: Agent, info: Info) -> Usage:
        """In its present budget period, or today if it has no budget, with the sessions that it delegated to."""
        return await queries.spending(info.context.store, info.context.caller, root)

    @field(CooldownType | None)
    @staticmethod
    async def cooldown(root: Agent, info: Info) -> Cooldown | None:
        """Null unless a failed run keeps it from starting."""
        return await queries.cooldown_of(info.context.store, info.context.caller, root)

    @field(bool)
    @staticmethod
    async def busy(root: Agent, info: Info) -> bool:
        """Whether a session of it is running."""
        return await queries.is_busy(info.context.store, info.context.caller, root)


@input_type
class BudgetInput:
    """Caps for each period. With neither cap there is no budget."""

    tokens: BigInt | None = optional("The cap on tokens.")
    micro_usd: BigInt | None = optional("The cap on money, in millionths of a US dollar.")
    period: BudgetPeriod | None = optional("DAY by default.")


@input_type
class ColleaguesInput:
    """Replaces all of an agent's settings for questions."""

    ask: list[str] | None = optional("The only agents that it may ask. By default any colleague.")
    answer: bool | None = optional("Whether it answers questions. True by default.")
    max_questions: int | None = optional("For each session: 10 by default, 100 at most.")
    timeout_seconds: int | None = optional("How long a question waits: 300 by default, 3,600 at most.")
    crew: bool | None = optional("Whether running sessions on its board are colleagues too, if they set this as well.")


@input_type
class _AgentFields:
    name: str = plain("Up to 100 characters, matched without regard to case or outer spaces.")
    description: str | None = optional("What it is good for.")
    ceo: bool | None = optional("Whether it owns the company board. At most one agent does.")
    board: bool | None = optional("Whether it seats itself and its roster on a board of its own.")
    roster: list[str] | None = optional("The agents that it may delegate to.")
    budget: BudgetInput | None = optional("Its caps.")
    colleagues: ColleaguesInput | None = optional("Its settings for questions.")
    tools: list[str] | None = optional("The only tools that its sessions have. By default all of them.")
    retries: int | None = optional("How often an interrupted card starts again by itself: 0 by default, 100 at most.")


@input_type
class CreateAgentInput(_AgentFields):
    """A new agent."""


@input_type
class UpdateAgentInput(_AgentFields):
    """Omitted fields stay as they are, and null restores a field's default."""


@input_type
class RenameAgentInput:
    """An agent's new name."""

    name: str = plain("Its present name.")
    new_name: str = plain("Unique in any letter case. At most 100 characters.")


@input_type
class ResumeAgentInput:
    """An agent that can work again."""

    name: str = plain("Its name.")


@input_type
class DeleteAgentInput:
    """An agent to delete."""

    name: str = plain("Its name.")


@payload
class AgentChanged:
    """The write was made."""

    agent: Agent = holding(AgentType, "The agent just after it.")


@field(AgentType | None)
async def agent(info: Info, name: Annotated[str, about("Its name, in any letter case.")]) -> Agent | None:
    """One live agent."""
    return await queries.find_agent(info.context.store, info.context.caller, name)


@field(AgentConnection)
async def agents(info: Info, first: First = None, after: After = None) -> Page[Agent]:
    """The live agents, oldest first."""
    return await queries.list_agents(info.context.store, info.context.caller, first=first, after=after)


@mutation(no.InvalidInput, no.NameTaken, no.UnknownMember)
async def create_agent(info: Info, input: CreateAgentInput) -> AgentChanged:
    """Add an agent to the team."""
    return AgentChanged(agent=await commands.create_agent(info.context.store, info.context.caller, **given(input)))


@mutation(no.InvalidInput, no.UnknownMember)
async def update_agent(info: Info, input: UpdateAgentInput) -> AgentChanged:
    """Change an agent's settings."""
    return AgentChanged(agent=await commands.update_agent(info.context.store, info.context.caller, **given(input)))


@mutation(no.InvalidInput, no.NameTaken, no.UnknownMember)
async def rename_agent(info: Info, input: RenameAgentInput) -> AgentChanged:
    """Its cards, live sessions, schedules, and places in rosters, policies and keys follow. Its runs go on."""
    return AgentChanged(agent=await commands.rename_agent(info.context.store, info.context.caller, **given(input)))


@mutation(no.UnknownMember)
async def delete_agent(info: Info, input: DeleteAgentInput) -> AgentChanged:
    """Take an agent off rosters, cancel its sessions and unassign its open cards. Its board and history stay."""
    return AgentChanged(agent=await commands.delete_agent(info.context.store, info.context.caller, **given(input)))


@mutation(no.UnknownMember)
async def resume_agent(info: Info, input: ResumeAgentInput) -> AgentChanged:
    """End an agent's cooldown now, and forget its back-off. It does nothing to an agent that has none."""
    return AgentChanged(agent=await commands.resume_agent(info.context.store, info.context.caller, **given(input)))
