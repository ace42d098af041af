"""`wakeboard export` and `wakeboard import`."""

import io
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import msgspec
import typer

from wakeboard.cli.options import AsJson, DataDir, agent_option, time_option
from wakeboard.cli.output import print_json, remark
from wakeboard.cli.server import board_ref, connect, find_board
from wakeboard.cli.times import read_time
from wakeboard.client.text import printable_json
from wakeboard.errors import UserError
from wakeboard.transfer.dates import DateOrder
from wakeboard.transfer.files import read_records
from wakeboard.transfer.history_csv import history_rows, write_history
from wakeboard.transfer.reading import Reading
from wakeboard.transfer.remote import ImportSummary, Progress, export_pages, send_import
from wakeboard.transfer.statuses import Statuses

app = typer.Typer()

_STANDARD = Path("-")
_LOG_SECONDS = 5


@app.command()
def export(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Where to write. - is standard output.")] = _STANDARD,
    csv: Annotated[bool, typer.Option("--csv", help="Write the history as CSV, as a .csv name does too.")] = False,
    board: Annotated[str | None, agent_option("With CSV: only this board, by its owner's name or any id.")] = None,
    since: Annotated[str | None, time_option("With CSV: from this moment")] = None,
    until: Annotated[str | None, time_option("With CSV: before this moment")] = None,
    data: DataDir = None,
) -> None:
    """Write the organization's boards as JSON Lines, or their history as CSV."""

    as_csv = csv or file.suffix.lower() == ".csv"
    if not as_csv and (board or since or until):
        raise UserError("--board, --since and --until are for CSV. JSON Lines always holds everything.")
    period = [read_time(moment) if moment else None for moment in (since, until)]
    with connect(data) as client, _writing(file) as output, _progress() as progress:
        count = 0
        if as_csv:
            boards = [find_board(client, board)] if board else client.board.all(archived="INCLUDE")
            count = write_history((row for each in boards for row in history_rows(client, each.id, *period)), output)
        else:
            for page in export_pages(client):
                output.write(printable_json(page))
                count += page.count("\n")
                progress("Exporting", count, None)
    if file != _STANDARD:
        remark(f"Wrote {count:,} {'events' if as_csv else 'records'} to {file}.")


@app.command("import")
def import_file(
    file: Annotated[Path, typer.Argument(dir_okay=False, help="The file. - is standard input.")],
    board: Annotated[str | None, agent_option("Where cards go: its owner or any id. Default: the company's.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and count everything; change nothing.")] = False,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="Put this before each card's key.")] = "",
    status: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=STATUS", help="Read a status as todo, doing, blocked, done or cancelled. Repeatable."
        ),
    ] = None,
    dates: Annotated[DateOrder | None, typer.Option(help="How to read a date such as 01/02/2026.")] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Bring in an export, or cards from CSV or another tracker. All or nothing, and safe to repeat."""

    reading = Reading(prefix, Statuses(status or ()), dates)
    source = sys.stdin.buffer if file == _STANDARD else file.expanduser().open("rb")
    with io.TextIOWrapper(source, encoding="utf-8-sig") as text, connect(data) as client, _progress() as progress:
        records = read_records(text, reading)
        tally = send_import(client, records, board=board_ref(client, board), dry_run=dry_run, progress=progress)
    tally = msgspec.structs.replace(tally, unknown_links=tally.unknown_links + reading.unknown_links)
    if reading.unknown_priorities:
        names = ", ".join(repr(name) for name, _ in reading.unknown_priorities.most_common(10))
        remark(f"Cards given priority 0, since theirs is unknown ({names}): {reading.unknown_priorities.total():,}.")
    if as_json:
        print_json(msgspec.to_builtins(tally) | {"skipped": reading.skipped})
    else:
        typer.echo("\n".join(_summary(tally, reading.skipped, dry_run)))


def _summary(tally: ImportSummary, skipped: int, dry_run: bool) -> Iterator[str]:
    kinds = ("agents", "boards", "cards", "comments", "events", "notes", "attachments", "schedules")
    added = [
        f"{count:,} {kind if count > 1 else kind.removesuffix('s')}"
        for kind in kinds
        if (count := getattr(tally, kind))
    ]
    yield f"{'Would import' if dry_run else 'Imported'} {', '.join(added) or 'nothing'}."
    if tally.already_there:
        yield f"Cards that were there already, and stay as they are: {tally.already_there:,}."
    if skipped:
        yield f"Records skipped, since they are the tracker's own bookkeeping: {skipped:,}."
    if tally.unknown_assignees:
        yield f"Cards left unassigned, since no agent has their assignee's name: {tally.unknown_assignees:,}."
    if tally.unknown_links:
        yield f"Links left out, since neither the file nor the board has their card: {tally.unknown_links:,}."
    if tally.new_ids:
        yield "Everything gets a new id, since this server has other organizations."


@contextmanager
def _writing(file: Path) -> Iterator[TextIO]:
    """Writes to a temporary file and then renames it, so a failed export never replaces a good one."""

    if file == _STANDARD or (file.exists() and not file.is_file()):
        target = sys.stdout.fileno() if file == _STANDARD else file
        with open(target, "w", encoding="utf-8", newline="", closefd=file != _STANDARD) as stream:
            yield stream
        return
    file = file.expanduser().resolve()
    if not file.parent.is_dir():
        raise UserError(f"There is no folder {file.parent}.")
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=f".{file.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as stream:
            yield stream
        Path(name).replace(file)
    finally:
        Path(name).unlink(missing_ok=True)


@contextmanager
def _progress() -> Iterator[Progress]:
    """On standard error: one line that changes on a terminal, and elsewhere a line every few seconds."""

    on_terminal, last_logged = sys.stderr.isatty(), time.monotonic()

    def show(step: str, done: int, total: int | None) -> None:
        nonlocal last_logged
        line = f"{step}: {done:,}{f' of {total:,}' if total else ''} records"
        if on_terminal:
            typer.echo(f"{line}\x1b[K\r", nl=False, err=True)
        elif time.monotonic() - last_logged >= _LOG_SECONDS:
            last_logged = time.monotonic()
            typer.echo(line, err=True)

    try:
        yield show
    finally:
        if on_terminal:
            typer.echo("\x1b[K", nl=False, err=True)
