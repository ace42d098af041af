"""The file's schedules, and those that have left it."""

import msgspec

from wakeboard.client.types import Schedule
from wakeboard.team.apply.changes import Change, action_for
from wakeboard.team.apply.state import Applying
from wakeboard.team.fields import fold
from wakeboard.team.mistakes import Place
from wakeboard.team.spec import ScheduleSpec


async def apply_schedules(applying: Applying) -> None:
    by_key = {schedule.key: schedule async for schedule in applying.client.schedules.all() if schedule.key}
    known = [by_key.pop(spec.identity, None) for spec in applying.team.schedules]
    for index, (spec, before) in enumerate(zip(applying.team.schedules, known, strict=True)):
        place = ("schedules", index)
        await _apply(applying, place, spec, before or await _follow_renamed_agent(applying, place, spec, by_key))
    for key, schedule in by_key.items():
        await _pause_if_it_left(applying, key, schedule)


async def _follow_renamed_agent(
    applying: Applying, place: Place, spec: ScheduleSpec, unclaimed: dict[str, Schedule]
) -> Schedule | None:
    """An entry with no `key` is known by its agent's name, and must stay the same schedule when that changes."""
    was = next(agent.was for agent in applying.team.agents if fold(agent.name) == fold(spec.agent))
    if spec.key or not was or fold(was) not in unclaimed:
        return None
    result = await applying.client.schedules.update(unclaimed.pop(fold(was)).id, key=spec.identity)
    return applying.accepted(place, result)


async def _apply(applying: Applying, place: Place, spec: ScheduleSpec, before: Schedule | None) -> None:
    calls, last_applied = applying.client.schedules, applying.last_applied
    in_file = spec.model_dump(include={"cron", "prompt", "timezone"}) | {"agent": applying.names([spec.agent])[0]}
    schedule = before or applying.accepted(place, await calls.create(**in_file, key=spec.identity))
    remembered = in_file | {"agent": applying.ids([spec.agent])[0], "paused": spec.paused}
    # A file that is silent on `paused` leaves it to people, unless it has just taken a pause of its own away.
    if spec.paused is not None or not last_applied.is_new(schedule.id, "paused", True):
        in_file["paused"] = bool(spec.paused)
    on_server = msgspec.structs.asdict(schedule)
    updates, differences = last_applied.compare(schedule.id, in_file, on_server, remembered)
    if updates.keys() - {"paused"}:
        wanted = {name: updates.get(name, on_server[name]) for name in ("agent", "cron", "prompt", "timezone")}
        applying.accepted(place, await calls.create(**wanted, key=spec.identity))
    if "paused" in updates:
        applying.accepted(place, await calls.update(schedule.id, paused=updates["paused"]))
    last_applied.remember(schedule.id, remembered)
    action, changed = action_for(created=not before, changed=updates), list(updates) if before else []
    applying.changes.append(Change("schedule", spec.identity, action, schedule.id, changed, differences))


async def _pause_if_it_left(applying: Applying, key: str, schedule: Schedule) -> None:
    """Only once, so that a person can resume it. If it comes back into the file, the pause ends."""
    last_applied = applying.last_applied
    if last_applied.came_from_this_file(schedule.id):
        if last_applied.knows(schedule.id, "cron"):
            if not schedule.paused:
                applying.accepted(("schedules",), await applying.client.schedules.update(schedule.id, paused=True))
                applying.changes.append(Change("schedule", key, "paused", schedule.id, note="It has left the file."))
            last_applied.remember(schedule.id, {} if schedule.paused else {"paused": True})
            return
    elif schedule.id in last_applied.entries or fold(schedule.agent) not in {
        fold(a.name) for a in applying.team.agents
    }:
        return  # It is another file's.
    if not schedule.paused:
        note = f"It is not in the file, and goes on firing. `wakeboard schedule pause {schedule.id}` stops that."
        applying.changes.append(Change("schedule", key, "unlisted", schedule.id, note=note))
