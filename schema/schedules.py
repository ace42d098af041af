"""Schedules, as they are read and written."""

from datetime import datetime
from typing import Annotated

from strawberry import ID

from wakeboard.models import refusals as no
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.schedules import commands
from wakeboard.models.schedules.queries import list_schedules
from wakeboard.models.storage.paging import Page
from wakeboard.schema.connections import Node, connection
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

_CRON = "Five fields: minute, hour, day, month and weekday."
_PROMPT = "What the agent is told at each fire."


@shows(Schedule)
@may_be_withheld
class ScheduleType(Node):
    """Starts a session of one agent at set times."""

    agent: str = plain("The agent's name.")
    key: str | None = plain("The key that it was created with.")
    cron: str = plain(_CRON)
    timezone: str = plain("The IANA time zone in which the cron line is read.")
    prompt: str = plain(_PROMPT)
    paused: bool = plain("A paused schedule fires only by hand.")
    next_fire_at: datetime | None = plain("Null while it is paused, and once it is deleted.")
    card_id: ID | None = plain("Its standing card. Null if its agent has no seat.")
    last_fired_at: datetime | None = plain("When it last fired, whether or not that started a session.")
    last_session_id: ID | None = plain("The newest session that it started.")
    skipped_because: str | None = plain("Why the last fire started nothing. Null if it did start a session.")
    created_at: datetime = plain("When it was created.")


ScheduleConnection = connection("Schedule", ScheduleType)


@input_type
class CreateScheduleInput:
    """A schedule to create."""

    agent: str = plain("The agent to run.")
    cron: str = plain(_CRON)
    timezone: str | None = optional("An IANA name, in any letter case. UTC by default.")
    prompt: str = plain(_PROMPT)
    key: str | None = optional("If a schedule of the organization has this key, that one is changed to match.")


@input_type
class UpdateScheduleInput:
    """Changes to a schedule. What is left out or null stays as it is."""

    schedule_id: ID = plain("Its id.")
    cron: str | None = optional(_CRON)
    timezone: str | None = optional("An IANA name, in any letter case.")
    prompt: str | None = optional(_PROMPT)
    paused: bool | None = optional("Fires that fall in a pause are not made up for.")
    key: str | None = optional("A new key, which no other schedule has.")


@input_type
class DeleteScheduleInput:
    """A schedule to delete."""

    schedule_id: ID = plain("Its id.")


@input_type
class FireScheduleInput:
    """A schedule to fire."""

    schedule_id: ID = plain("Its id.")


@payload
class ScheduleChanged:
    """The write was made."""

    schedule: Schedule = holding(ScheduleType, "The schedule just after it.")


@field(ScheduleConnection)
async def schedules(
    info: Info,
    agent: Annotated[str | None, about("Only this agent's.")] = None,
    first: First = None,
    after: After = None,
) -> Page[Schedule]:
    """Schedules, oldest first."""
    return await list_schedules(info.context.store, info.context.caller, agent=agent, first=first, after=after)


@mutation(no.InvalidInput, no.UnknownMember)
async def create_schedule(info: Info, input: CreateScheduleInput) -> ScheduleChanged:
    """Create a schedule, with its standing card. With a `key` it is safe to repeat."""
    schedule = await commands.create_schedule(info.context.store, info.context.caller, **given(input))
    return ScheduleChanged(schedule=schedule)


@mutation(no.InvalidInput)
async def update_schedule(info: Info, input: UpdateScheduleInput) -> ScheduleChanged:
    """Change, pause or resume a schedule."""
    schedule = await commands.update_schedule(info.context.store, info.context.caller, **given(input))
    return ScheduleChanged(schedule=schedule)


@mutation(no.InvalidInput)
async def delete_schedule(info: Info, input: DeleteScheduleInput) -> ScheduleChanged:
    """Delete a schedule and close its standing card. A run that is under way goes on."""
    schedule = await commands.delete_schedule(info.context.store, info.context.caller, **given(input))
    return ScheduleChanged(schedule=schedule)


@mutation(no.InvalidInput)
async def fire_schedule(info: Info, input: FireScheduleInput) -> ScheduleChanged:
    """Fire it now, even if it is paused. `skippedBecause` tells if that started nothing."""
    schedule = await commands.fire_schedule(info.context.store, info.context.caller, **given(input))
    return ScheduleChanged(schedule=schedule)
