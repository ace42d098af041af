"""`wakeboard logs`."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

import typer

from wakeboard.cli.card_names import CardNames, card_names, card_names_if_served, local_card_id
from wakeboard.cli.options import DataDir
from wakeboard.cli.server import connect, look_up_card_id
from wakeboard.client import Client, ClientError
from wakeboard.client.output import OutputEntry
from wakeboard.client.text import one_line, output_as_text, printable
from wakeboard.data_folders import data_folder
from wakeboard.errors import UserError
from wakeboard.team.fields import fold
from wakeboard.worker.logs import Entry, entries, logs_folder, read

app = typer.Typer()

_LISTED = 20
# Not a whole session, whose message and result would each go into the audit log.
_RUNS = "nodes { id agent cardId startedAt } pageInfo { hasNextPage endCursor }"
_NEWEST = f"""query($agent: String, $after: String) {{
    sessions(agent: $agent, newestFirst: true, after: $after) {{ {_RUNS} }} }}"""
_OF_CARD = (
    f"query($id: ID!, $after: String) {{ card(id: $id) {{ sessions(first: 500, after: $after) {{ {_RUNS} }} }} }}"
)


@app.command()
def logs(
    run: Annotated[
        str | None, typer.Argument(help="A session's id, or an agent's name or a card for its newest run.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing until the run ends.")] = False,
    local: Annotated[bool, typer.Option("--local", help="Read the worker's files on this machine instead.")] = False,
    data: DataDir = None,
) -> None:
    """Show what a run printed, on any machine. With no argument, list the newest runs."""
    pieces = _from_files(data, run, follow) if local else _from_server_or_files(data, run, follow)
    for piece in pieces:
        typer.echo(printable(piece), nl=False)


def _from_server_or_files(data: Path | None, run: str | None, follow: bool) -> Iterator[str]:
    """On a worker's machine, its files serve while the server is stopped or the key may not read content."""
    has_begun = False
    try:
        with connect(data) as client:
            for piece in _from_server(client, run, follow):
                has_begun = True
                yield piece
    except ClientError as error:
        if has_begun or not _runs_in_files(data, run):
            raise
        typer.echo(f"{one_line(str(error))} Reading this machine's logs instead.", err=True)
        yield from _from_files(data, run, follow)


def _from_server(client: Client, run: str | None, follow: bool) -> Iterator[str]:
    wanted = fold(run or "").strip()
    if wanted.startswith("ses_"):
        session_id = wanted
        client.execute("{ __typename }")  # Fails if the server is stopped, for which a follower would wait.
    elif not (found := _runs_on_server(client, run)):
        raise ClientError(f"The server has no log of {_subject(run)}.")
    elif run or follow:
        session_id = found[-1].session_id
    else:
        yield from _listing(found, card_names(client, (each.card_id for each in found)))
        return
    output = client.output.follow(session_id) if follow else client.output.read(session_id)
    if (first := next(output, None)) is None:
        raise ClientError(f"The server has no output of {session_id}.")
    yield from map(_as_text, chain([first], output))


def _runs_on_server(client: Client, run: str | None) -> list[Entry]:
    """The newest that have started, oldest first."""
    is_id = run and fold(run).strip().startswith("crd_")
    found = [] if is_id else _newest_started(client.paginate(_NEWEST, ["sessions"], {"agent": run}))
    # An agent's name goes before a card's key.
    if run and not found and (card_id := look_up_card_id(client, run)):
        return _newest_started(reversed(list(client.paginate(_OF_CARD, ["card", "sessions"], {"id": card_id}))))
    return found


def _newest_started(newest_first: Iterable[dict[str, Any]]) -> list[Entry]:
    started = (node for node in newest_first if node["startedAt"])
    found = [
        Entry(node["id"], node["agent"], node["cardId"], datetime.fromisoformat(node["startedAt"]))
        for node in islice(started, _LISTED)
    ]
    return sorted(found, key=lambda entry: entry.started_at)


def _as_text(entry: OutputEntry) -> str:
    omitted = f"\n[wakeboard] {entry.omitted_before:,} entries are left out here.\n" if entry.omitted_before else ""
    return omitted + output_as_text(entry.kind, entry.text, entry.tool)


def _from_files(data: Path | None, run: str | None, follow: bool) -> Iterator[str]:
    folder = logs_folder(data_folder(data))
    if not (found := _runs_in_files(data, run)):
        hint = " A card's number or key is found only while the server answers." if run else ""
        raise UserError(f"{folder} has no log of {_subject(run)}.{hint}")
    if run or follow:
        return read(folder, found[-1], follow=follow)
    return _listing(found, card_names_if_served(data, (each.card_id for each in found)))


def _runs_in_files(data: Path | None, run: str | None) -> deque[Entry]:
    wanted, runs = fold(run or ""), list(entries(logs_folder(data_folder(data))))
    found = [e for e in runs if not wanted or wanted in (e.session_id, fold(e.agent))]
    if run and runs and not found:
        with suppress(ClientError):
            card_id = local_card_id(data, run, {e.card_id for e in runs if e.card_id})
            found = [e for e in runs if card_id and e.card_id == card_id]
    return deque(found, _LISTED)


def _listing(runs: Iterable[Entry], names: CardNames) -> Iterator[str]:
    for run in runs:
        started = f"{run.started_at.astimezone():%Y-%m-%d %H:%M:%S}"
        card = f"{run.card_id or '-':<30}  {one_line(run.agent)}  {names.get(run.card_id or '', '')}"
        yield f"{started}  {run.session_id}  {card.rstrip()}\n"


def _subject(run: str | None) -> str:
    return f"a run of {run!r}" if run else "any run"
