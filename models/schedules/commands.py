from collections.abc import Callable
from typing import Any

from wakeboard.models import text
from wakeboard.models.access.withholding import answers_with
from wakeboard.models.agents.members import named
from wakeboard.models.named_queries.schedules import SCHEDULE
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.schedules import firing, rules, timing
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork


@answers_with(Schedule, "next_fire_at")
async def create_schedule(
    store: Store,
    caller: Caller,
    *,
    agent: str,
    cron: str,
    prompt: str,
    timezone: str | None = None,
    key: str | None = None,
) -> Schedule:
    caller.require(Scope.AGENTS_WRITE)
    text.check_text("agent", agent, text.PROSE)
    if key is not None:
        text.check_filled("key", key, text.KEY)
    settings = _checked(store, cron, "UTC" if timezone is None else timezone, prompt)
    organization_id = caller.organization_id
    return await store.write(
        caller,
        organization_id,
        lambda uow: rules.create(uow, agent, key, settings),
        expects=[named(organization_id, agent)],
    )


@answers_with(Schedule)
async def update_schedule(
    store: Store,
    caller: Caller,
    *,
    schedule_id: str,
    cron: str | None = None,
    timezone: str | None = None,
    prompt: str | None = None,
    paused: bool | None = None,
    key: str | None = None,
) -> Schedule:
    """What is None stays as it is."""
    caller.require(Scope.AGENTS_WRITE)
    settings = _checked(store, cron, timezone, prompt) | ({} if paused is None else {"paused": paused})
    if key is not None:
        text.check_filled("key", key, text.KEY)

    def change(uow: UnitOfWork, schedule: Schedule) -> Schedule:
        return rules.change(uow, schedule if key is None else rules.give_key(uow, schedule, key), settings)

    return await _write(store, caller, schedule_id, change)


@answers_with(Schedule, "deleted_at")
async def delete_schedule(store: Store, caller: Caller, *, schedule_id: str) -> Schedule:
    caller.require(Scope.AGENTS_WRITE)
    return await _write(store, caller, schedule_id, rules.delete)


@answers_with(Schedule, "last_session_id", "last_fired_at")
async def fire_schedule(store: Store, caller: Caller, *, schedule_id: str) -> Schedule:
    """Also when it is paused. Its next fire stays where it is."""
    caller.require(Scope.AGENTS_WRITE)
    return await _write(store, caller, schedule_id, firing.fire)


async def _write(
    store: Store, caller: Caller, schedule_id: str, rule: Callable[[UnitOfWork, Schedule], Schedule]
) -> Schedule:
    def on_schedule(uow: UnitOfWork) -> Schedule:
        return rule(uow, rules.existing(uow, schedule_id))

    return await store.write(caller, caller.organization_id, on_schedule, expects=[SCHEDULE(schedule_id)])


def _checked(store: Store, cron: str | None, timezone: str | None, prompt: str | None) -> dict[str, Any]:
    settings = {}
    if cron is not None:
        settings["cron"] = timing.clean_cron(cron, store.now())
    if timezone is not None:
        settings["timezone"] = timing.clean_timezone(timezone)
    if prompt is not None:
        text.check_filled("prompt", prompt, text.PROSE)
        settings["prompt"] = prompt
    return settings
