from collections.abc import Callable
from typing import Unpack

from wakeboard.models.access.withholding import answers_with
from wakeboard.models.agents import cooldowns, renaming, rules
from wakeboard.models.agents.members import member, named
from wakeboard.models.agents.rules import AgentFields
from wakeboard.models.named_queries.agents import CEO
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


@answers_with(Agent)
async def create_agent(store: Store, caller: Caller, *, name: str, **fields: Unpack[AgentFields]) -> Agent:
    return await _write_team(store, caller, name, lambda uow: rules.hire(uow, name, fields))


@answers_with(Agent)
async def update_agent(store: Store, caller: Caller, *, name: str, **fields: Unpack[AgentFields]) -> Agent:
    return await _write_team(store, caller, name, lambda uow: rules.update(uow, name, fields))


@answers_with(Agent, "name")
async def rename_agent(store: Store, caller: Caller, *, name: str, new_name: str) -> Agent:
    return await _write_team(store, caller, name, lambda uow: renaming.rename(uow, name, new_name))


@answers_with(Agent, "deleted_at")
async def delete_agent(store: Store, caller: Caller, *, name: str) -> Agent:
    return await _write_team(store, caller, name, lambda uow: rules.delete(uow, name))


@answers_with(Agent)
async def resume_agent(store: Store, caller: Caller, *, name: str) -> Agent:
    return await _write_team(store, caller, name, lambda uow: cooldowns.resume(uow, member(uow, name)))


async def _write_team(store: Store, caller: Caller, name: str, rule: Callable[[UnitOfWork], Agent]) -> Agent:
    caller.require(Scope.AGENTS_WRITE)
    organization_id = caller.organization_id
    return await store.write(
        caller, organization_id, rule, expects=[named(organization_id, name), CEO(organization_id)]
    )
