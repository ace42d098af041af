"""Creating, changing and deleting schedules. All of it happens under the organization's lock."""

from typing import Any

from msgspec.structs import replace

from wakeboard.models import follow_ups, text
from wakeboard.models.agents.members import member
from wakeboard.models.ids import new_id
from wakeboard.models.named_queries.cards import CARD, DEPENDENTS
from wakeboard.models.named_queries.schedules import KEYED, SCHEDULE, SCHEDULES_OF
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.schedules import standing
from wakeboard.models.schedules.timing import next_fire
from wakeboard.models.unit_of_work import UnitOfWork


def existing(uow: UnitOfWork, schedule_id: str) -> Schedule:
    schedule = uow.get(SCHEDULE(schedule_id))
    if schedule is None or not schedule.live or schedule.organization_id != uow.caller.organization_id:
        raise InvalidInput(f"There is no schedule {text.quoted(schedule_id)}.", "schedule_id")
    return schedule


def create(uow: UnitOfWork, agent_name: str, key: str | None, settings: dict[str, Any]) -> Schedule:
    """`settings` are the cron line, time zone and prompt, checked. A known key changes that schedule."""
    agent = member(uow, agent_name)
    settings = settings | {"agent_id": agent.id, "agent": agent.name}
    query = KEYED(agent.organization_id, key)
    if key is not None and (known := uow.find(query, lambda other: (other.organization_id, other.key) == query.key)):
        return change(uow, known[0], settings)
    schedule = Schedule(
        id=new_id("dep"), organization_id=agent.organization_id, key=key, created_at=uow.now, **settings
    )
    return uow.put(standing.on_seat(uow, timed(uow, schedule)))


def change(uow: UnitOfWork, before: Schedule, settings: dict[str, Any]) -> Schedule:
    schedule = replace(before, **settings)
    # Otherwise a fire that is due stays due, however often the schedule is written again.
    if (schedule.cron, schedule.timezone, schedule.paused) != (before.cron, before.timezone, before.paused):
        schedule = timed(uow, schedule)
    schedule = standing.on_seat(uow, schedule)
    if (schedule.prompt, schedule.agent) != (before.prompt, before.agent):
        standing.reword(uow, schedule)
    return uow.put(schedule)


def give_key(uow: UnitOfWork, schedule: Schedule, key: str) -> Schedule:
    query = KEYED(schedule.organization_id, key)
    if uow.find(query, lambda other: (other.organization_id, other.key) == query.key and other.id != schedule.id):
        raise InvalidInput(f"Another schedule has the key {text.quoted(key)}.", "key")
    return replace(schedule, key=key)


def timed(uow: UnitOfWork, schedule: Schedule) -> Schedule:
    """The next fire is counted from now, not from the last one, so that missed fires collapse into one."""
    moment = None if schedule.paused else next_fire(schedule.cron, schedule.timezone, uow.now)
    return replace(schedule, next_fire_at=moment)


def delete(uow: UnitOfWork, schedule: Schedule, because: str = "The schedule was deleted.") -> Schedule:
    if card := standing.card_of(uow, schedule):
        standing.retire(uow, card, because)
    return uow.put(replace(schedule, key=None, next_fire_at=None, deleted_at=uow.now))


def delete_schedules_of(uow: UnitOfWork, deleted: follow_ups.AgentDeleted) -> None:
    agent = deleted.agent
    schedules = uow.find(SCHEDULES_OF(agent.id), lambda schedule: schedule.live and schedule.agent_id == agent.id)
    # Everything is loaded first, since each look-up that is missing would start the whole deletion again.
    card_ids = [schedule.card_id for schedule in schedules if schedule.card_id]
    uow.expect(query for card_id in card_ids for query in (CARD(card_id), DEPENDENTS(card_id)))
    cards = [uow.require(CARD(card_id)) for card_id in card_ids]
    uow.expect(SESSION(session_id) for card in cards for session_id in card.runs)
    for schedule in schedules:
        delete(uow, schedule, f"The schedule was deleted with its agent, {agent.name}.")


def follow_renamed_agent(uow: UnitOfWork, renamed: follow_ups.AgentRenamed) -> None:
    agent_id = renamed.agent.id
    for schedule in uow.find(SCHEDULES_OF(agent_id), lambda schedule: schedule.live and schedule.agent_id == agent_id):
        uow.put(replace(schedule, agent=renamed.new_name))
