"""`wakeboard schedule`."""

from typing import Annotated

import typer

from wakeboard.cli.options import AgentName, AsJson, DataDir, Yes, agent_option, confirm, text_of
from wakeboard.cli.output import Cell, dim, print_list, report
from wakeboard.cli.server import connect, find_agent, unless_refused
from wakeboard.cli.times import local
from wakeboard.client import Client, Refusal, Schedule
from wakeboard.client.text import one_line
from wakeboard.errors import UserError

app = typer.Typer(name="schedule", help="Start agents at set times.", no_args_is_help=True)

Which = Annotated[str, typer.Argument(help="Its id or its key.")]
CRON = typer.Option("--cron", metavar="LINE", help="Minute, hour, day, month and weekday, in quotes: '0 9 * * 1-5'.")
PROMPT = typer.Option(metavar="TEXT", help="What to tell the agent. - reads standard input.")
Zone = Annotated[str | None, typer.Option(metavar="ZONE", help="Such as Europe/Paris. A new schedule's is UTC.")]


@app.command("list")
def list_schedules(
    agent: Annotated[str | None, agent_option("Only this agent's.", "--agent")] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """List the schedules, with when each fires next."""

    def row(schedule: Schedule) -> list[Cell]:
        when = local(schedule.next_fire_at) if schedule.next_fire_at and not schedule.paused else "paused"
        what: Cell = [one_line(schedule.prompt)[:100], dim(f"\n{schedule.cron} {schedule.timezone}")]
        return [one_line(schedule.key or schedule.id), one_line(schedule.agent), when, what]

    with connect(data, as_json) as client:
        schedules = client.schedules.all(agent and find_agent(client, agent).name)
        print_list(schedules, as_json, ["KEY OR ID", "AGENT", "NEXT", "PROMPT"], row, "No schedules.")


@app.command()
def add(
    agent: AgentName,
    cron: Annotated[str, CRON],
    prompt: Annotated[str, PROMPT],
    timezone: Zone = None,
    key: Annotated[
        str | None, typer.Option("--key", metavar="KEY", help="Its name. A repeat changes that schedule.")
    ] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Add a schedule."""
    with connect(data, as_json) as client:
        _report(client.schedules.create(agent, cron, text_of(prompt), timezone=timezone, key=key), as_json)


@app.command()
def edit(
    schedule: Which,
    cron: Annotated[str | None, CRON] = None,
    prompt: Annotated[str | None, PROMPT] = None,
    timezone: Zone = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Change a schedule's times or prompt."""
    if (cron, prompt, timezone) == (None, None, None):
        raise UserError("Name something to change: --cron, --prompt or --timezone.")
    with connect(data, as_json) as client:
        found, prompt = _find(client, schedule), prompt and text_of(prompt)
        _report(client.schedules.update(found.id, cron=cron, prompt=prompt, timezone=timezone), as_json)


@app.command()
def pause(schedule: Which, as_json: AsJson = False, data: DataDir = None) -> None:
    """Keep a schedule from firing."""
    with connect(data, as_json) as client:
        _report(client.schedules.update(_find(client, schedule).id, paused=True), as_json)


@app.command()
def resume(schedule: Which, as_json: AsJson = False, data: DataDir = None) -> None:
    """Let a paused schedule fire again."""
    with connect(data, as_json) as client:
        _report(client.schedules.update(_find(client, schedule).id, paused=False), as_json)


@app.command()
def fire(schedule: Which, as_json: AsJson = False, data: DataDir = None) -> None:
    """Fire a schedule now. Exits with 1 if that starts nothing."""
    with connect(data, as_json) as client:
        fired = unless_refused(client.schedules.fire(_find(client, schedule).id))
    if as_json or not fired.skipped_because:
        report(fired, as_json, f"Queued {fired.last_session_id} for {fired.agent}.")
    if fired.skipped_because:
        raise UserError(fired.skipped_because)


@app.command()
def delete(schedule: Which, yes: Yes = False, as_json: AsJson = False, data: DataDir = None) -> None:
    """Delete a schedule."""
    with connect(data, as_json) as client:
        found = _find(client, schedule)
        confirm(f"Delete the schedule {found.key or found.id!r} of {found.agent!r}?", yes)
        report(unless_refused(client.schedules.delete(found.id)), as_json, f"Deleted {found.id}.")


def _find(client: Client, name: str) -> Schedule:
    schedules, wanted = list(client.schedules.all()), name.strip()
    found = [each for each in schedules if wanted in (each.id, each.key)]
    found = found or [each for each in schedules if wanted.casefold() in (each.id, each.key and each.key.casefold())]
    if len(found) != 1:
        raise UserError(f"No one schedule has the id or key {name!r}. `wakeboard schedule list` shows them.")
    return found[0]


def _report(result: Schedule | Refusal, as_json: bool) -> None:
    schedule = unless_refused(result)
    at = None if schedule.paused else schedule.next_fire_at
    when = f"next starts {schedule.agent} at {at.astimezone():%Y-%m-%d %H:%M %Z}" if at else "is paused"
    report(schedule, as_json, f"{schedule.id} {when}.")
