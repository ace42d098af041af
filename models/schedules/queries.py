from wakeboard.models.agents.members import named
from wakeboard.models.named_queries.schedules import SCHEDULE
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.storage.paging import Page, make_cursor, page_of, page_size, read_position
from wakeboard.models.storage.where import Where
from wakeboard.models.store import Store


async def find_schedule(store: Store, caller: Caller, schedule_id: str) -> Schedule | None:
    caller.require(Scope.AGENTS_READ)
    schedule = await store.read.one(SCHEDULE(schedule_id))
    return schedule if schedule and schedule.live and schedule.organization_id == caller.organization_id else None


async def list_schedules(
    store: Store, caller: Caller, *, agent: str | None = None, first: int | None = None, after: str | None = None
) -> Page[Schedule]:
    caller.require(Scope.AGENTS_READ)
    size = page_size(first)
    where = Where().add("organization_id = {0} AND deleted_at IS NULL", caller.organization_id)
    where.add("id > {0}", read_position(after, "schedules", ""))
    if agent is not None:
        found = await store.read.one(named(caller.organization_id, agent))
        where.add("agent_id = {0}", found.id if found else "")
    sql = f"SELECT * FROM schedules WHERE {where} ORDER BY id LIMIT {where.bind(size + 1)}"
    schedules = await store.read.select(Schedule, sql, *where.arguments)
    return page_of(schedules, size, after, lambda schedule: make_cursor("schedules", schedule.id))
