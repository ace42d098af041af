"""`client.team`, `client.keys` and `client.schedules`: agents, API keys and schedules."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from typing import Any

from wakeboard.client.link import given
from wakeboard.client.modes import Calls, Mode, call, stream
from wakeboard.client.types import UNSET, Agent, AgentActivity, Budget, Clearable, Key, KeyCreated, Refusal, Schedule


class TeamCalls(Calls[Mode]):
    @call
    async def get(self, name: str) -> AgentActivity | None:
        return await self._link.fetch(AgentActivity, "($name: String!)", "agent(name: $name)", {"name": name})

    @stream
    def all(self) -> AsyncGenerator[Agent, None]:
        return self._link.records(Agent, "agents", {})

    @stream
    def activity(self) -> AsyncGenerator[AgentActivity, None]:
        """Like `all`, with whether each agent is busy and what it has spent."""
        return self._link.records(AgentActivity, "agents", {})

    @call
    async def create(
        self,
        name: str,
        *,
        description: str | None = None,
        ceo: bool | None = None,
        board: bool | None = None,
        roster: Sequence[str] | None = None,
        budget: Budget | None = None,
        tools: Sequence[str] | None = None,
        colleagues: Mapping[str, Any] | None = None,
        retries: int | None = None,
    ) -> Agent | Refusal:
        input = given(name=name, description=description, ceo=ceo, board=board, roster=roster)
        input |= given(budget=budget, tools=tools, colleagues=colleagues, retries=retries)
        return await self._link.change(Agent, "createAgent", input)

    @call
    async def update(
        self,
        name: str,
        *,
        description: str | None = None,
        ceo: bool | None = None,
        board: bool | None = None,
        roster: Sequence[str] | None = None,
        budget: Clearable[Budget] = UNSET,
        tools: Clearable[Sequence[str]] = UNSET,
        colleagues: Clearable[Mapping[str, Any]] = UNSET,
        retries: int | None = None,
    ) -> Agent | Refusal:
        """Omitted fields stay as they are. None removes a budget, a tool list or colleague settings."""
        input = given(name=name, description=description, ceo=ceo, board=board, roster=roster)
        input |= {"budget": budget, "tools": tools, "colleagues": colleagues} | given(retries=retries)
        return await self._link.change(Agent, "updateAgent", input, repeatable=True)

    @call
    async def rename(self, name: str, new_name: str) -> Agent | Refusal:
        input = {"name": name, "newName": new_name}
        return await self._link.change(Agent, "renameAgent", input)

    @call
    async def resume(self, name: str) -> Agent | Refusal:
        """End the agent's cooldown, if it has one."""
        return await self._link.change(Agent, "resumeAgent", {"name": name}, repeatable=True)

    @call
    async def delete(self, name: str) -> Agent | Refusal:
        return await self._link.change(Agent, "deleteAgent", {"name": name})


class KeyCalls(Calls[Mode]):
    @stream
    def all(self) -> AsyncGenerator[Key, None]:
        return self._link.records(Key, "keys", {})

    @call
    async def create(
        self, name: str, scopes: Sequence[str], *, person: str | None = None, agents: Sequence[str] | None = None
    ) -> KeyCreated | Refusal:
        input = given(name=name, scopes=scopes, person=person, agents=agents)
        return await self._link.mutate_for(KeyCreated, "createKey", input)

    @call
    async def revoke(self, key_id: str) -> str | Refusal:
        result = await self._link.mutate("revokeKey", {"keyId": key_id}, "KeyRevoked { keyId }")
        return result if isinstance(result, Refusal) else key_id


class ScheduleCalls(Calls[Mode]):
    @stream
    def all(self, agent: str | None = None) -> AsyncGenerator[Schedule, None]:
        return self._link.records(Schedule, "schedules", {"agent": ("String", agent)})

    @call
    async def create(
        self, agent: str, cron: str, prompt: str, *, timezone: str | None = None, key: str | None = None
    ) -> Schedule | Refusal:
        """Add a schedule or, if its `key` is known, change that one."""
        input = given(agent=agent, cron=cron, prompt=prompt, timezone=timezone, key=key)
        return await self._link.change(Schedule, "createSchedule", input, repeatable=bool(key))

    @call
    async def update(
        self,
        schedule_id: str,
        *,
        cron: str | None = None,
        prompt: str | None = None,
        timezone: str | None = None,
        paused: bool | None = None,
        key: str | None = None,
    ) -> Schedule | Refusal:
        input = given(scheduleId=schedule_id, cron=cron, prompt=prompt, timezone=timezone, paused=paused, key=key)
        return await self._link.change(Schedule, "updateSchedule", input, repeatable=True)

    @call
    async def fire(self, schedule_id: str) -> Schedule | Refusal:
        return await self._link.change(Schedule, "fireSchedule", {"scheduleId": schedule_id})

    @call
    async def delete(self, schedule_id: str) -> Schedule | Refusal:
        return await self._link.change(Schedule, "deleteSchedule", {"scheduleId": schedule_id})
