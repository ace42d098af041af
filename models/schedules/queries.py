from wakeboard.models.agents.members import named
from wakeboard.models.named_queries.schedules import SCHEDULE
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.storage.paging import Page
from wakeboard.models.storage.querysets import fetch_page
from wakeboard.models.store import Store


async def find_schedule(store: Store, caller: Caller, schedule_id: str) -> Schedule | None:
    caller.require(Scope.AGENTS_READ)
    schedule = await store.read.one(SCHEDULE(schedule_id))
    return schedule if schedule and schedule.live and schedule.organization_id == caller.organization_id else None


async def list_schedules(
    store: Store, caller: Caller, *, agent: str | None = None, first: int | None = None, after: str | None = None
) -> Page[Schedule]:
    caller.require(Scope.AGENTS_READ)
    schedules = Schedule.model.filter(organization_id=caller.organization_id, deleted_at=None)
    if agent is not None:
        found = await store.read.one(named(caller.organization_id, agent))
        schedules = schedules.filter(agent_id=found.id if found else "")
    return await fetch_page(store.read.select, Schedule, schedules, "schedules", first, after)
