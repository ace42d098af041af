"""`wakeboard session`."""

from collections.abc import Iterable
from typing import Annotated

import typer

from wakeboard.cli.card_names import card_names
from wakeboard.cli.options import AgentName, AsJson, DataDir, Limit, agent_option, any_of, id_argument, text_of
from wakeboard.cli.output import Cell, dim, print_fields, print_json, print_list, print_section, report
from wakeboard.cli.server import connect, find_agent, find_card, unless_refused
from wakeboard.cli.times import ago, local, span
from wakeboard.cli.views.formatting import spend, state, word
from wakeboard.client import Session
from wakeboard.client.text import one_line
from wakeboard.client.types import SessionStatus
from wakeboard.errors import UserError

app = typer.Typer(name="session", help="List, start and cancel agents' runs.", no_args_is_help=True)

STATUSES = ("queued", "running", "completed", "failed", "cancelled")
SessionId = Annotated[str, id_argument("The session's ses_ id.")]


@app.command("list")
def list_sessions(
    agent: Annotated[str | None, agent_option("Only this agent's.", "--agent")] = None,
    card: Annotated[str | None, typer.Option("--card", metavar="CARD", help="Only this card's.")] = None,
    status: Annotated[list[SessionStatus] | None, any_of(STATUSES, "Only these")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """List sessions, newest first."""

    def row(session: Session) -> list[Cell]:
        name = one_line(session.agent)
        return [dim(session.id), name, state(session.status), word(session.cause), ago(session.created_at)]

    with connect(data, as_json) as client:
        name = agent and find_agent(client, agent).name
        sessions: Iterable[Session] = client.sessions.all(agent=name, status=status, newest_first=True)
        if card is not None:
            runs = client.sessions.of_card(find_card(client, card).id)
            wanted = [run for run in runs if name in (None, run.agent) and (not status or run.status in status)]
            sessions = sorted(wanted, key=lambda run: run.created_at, reverse=True)
        print_list(sessions, as_json, ["ID", "AGENT", "STATUS", "CAUSE", "QUEUED"], row, "No sessions.", limit)


@app.command()
def show(session: SessionId, as_json: AsJson = False, data: DataDir = None) -> None:
    """Show a session with its message and result."""

    with connect(data, as_json) as client:
        found = client.sessions.get(session)
        names = card_names(client, [found.card_id] if found and not as_json else [])
    if found is None:
        raise UserError(f"There is no session {session!r}. `wakeboard session list` shows their ids.")
    if as_json:
        print_json(found)
        return
    took = found.ended_at - found.started_at if found.started_at and found.ended_at else None
    print_fields(
        [
            ("id", found.id),
            ("agent", found.agent),
            ("status", [state(found.status), f" ({found.stop_reason})" if found.stop_reason else ""]),
            ("cause", word(found.cause)),
            ("card", found.card_id and names[found.card_id]),
            ("parent", found.parent_id),
            ("labels", ", ".join(found.labels)),
            ("queued", local(found.created_at)),
            ("started", local(found.started_at)),
            ("took", None if took is None else span(took.total_seconds())),
            ("spent", spend(found.usage)),
        ]
    )
    print_section("Message", found.message)
    print_section("Result", found.result)


@app.command()
def start(
    agent: AgentName,
    message: Annotated[str, typer.Argument(help="What to tell it. - reads standard input.")],
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Queue a run of an agent, with no card."""
    with connect(data, as_json) as client:
        session = unless_refused(client.sessions.create(agent, text_of(message)))
    report(session, as_json, f"Queued {session.id} for {session.agent}.")


@app.command()
def cancel(session: SessionId, as_json: AsJson = False, data: DataDir = None) -> None:
    """Stop a run and those that it delegated to."""
    with connect(data, as_json) as client:
        report(unless_refused(client.sessions.cancel(session)), as_json, f"Cancelled {session}.")
