"""`wakeboard kept`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from wakeboard.cli.card_names import card_names_if_served, local_card_id
from wakeboard.cli.options import AsJson, DataDir, Yes
from wakeboard.cli.output import print_json_list, remark
from wakeboard.client import ClientError
from wakeboard.client.text import one_line
from wakeboard.data_folders import data_folder
from wakeboard.errors import UserError
from wakeboard.worker.worktrees.kept import Kept, all_kept, prune

app = typer.Typer(
    name="kept", no_args_is_help=True, help="List and prune the work that was kept aside on this machine."
)
_MOST_NAMED = 10


@app.command("list")
def list_kept(as_json: AsJson = False, data: DataDir = None) -> None:
    """List the files and commits that could not go on a card's branch."""
    found = all_kept(data_folder(data))
    if as_json:
        print_json_list(map(_as_json, found))
    elif not found:
        remark("Nothing is kept aside.")
    else:
        typer.echo(_listing(data, found))


@app.command("prune")
def prune_kept(
    cards: Annotated[
        list[str] | None, typer.Argument(help="Each by its number, its key, or the start of its id.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Prune what is kept of every card.")] = False,
    yes: Yes = False,
    data: DataDir = None,
) -> None:
    """Delete what was kept aside, for good. Files in an open card's worktree are left alone."""
    if everything == bool(cards):
        raise UserError("Name the cards to prune, or else pass --all. `wakeboard kept list` shows them.")
    found = [kept for kept in all_kept(data_folder(data)) if kept.kind != "open"]
    subjects = {name: _subject_named(data, name, found) for name in cards or ()}
    if unknown := [name for name, subject in subjects.items() if subject is None]:
        raise UserError(f"Nothing that can be pruned is kept of {', '.join(sorted(unknown))}.")
    chosen = [kept for kept in found if not cards or kept.subject in subjects.values()]
    if chosen and not yes:
        typer.echo(_listing(data, chosen), err=True)
        typer.confirm("Delete these for good?", abort=True, err=True)
    for kept in chosen:
        prune(kept)
    typer.echo(f"Pruned: {len(chosen)}.")


def _subject_named(data: Path | None, name: str, found: list[Kept]) -> str | None:
    try:
        return local_card_id(data, name, {kept.subject for kept in found})
    except ClientError as error:
        raise UserError(f"Cannot look {name!r} up. {error} The start of an id needs no server.") from None


def _listing(data: Path | None, found: list[Kept]) -> str:
    names = card_names_if_served(data, (kept.subject for kept in found))
    return "\n".join(_describe(kept, names.get(kept.subject, "-")) for kept in found)


def _describe(kept: Kept, number: str) -> str:
    names = ", ".join(kept.paths[:_MOST_NAMED]) + (", ..." if len(kept.paths) > _MOST_NAMED else "")
    what = {
        "files": f"{names} ({kept.size:,} bytes) in {kept.place}",
        "open": f"{names}, still in the card's worktree {kept.place}",
        "branch": f"the branch {kept.place} of {kept.checkout}",
    }
    return f"{kept.subject}  {number}  {kept.since.astimezone():%Y-%m-%d %H:%M}  {one_line(_text(what[kept.kind]))}"


def _as_json(kept: Kept) -> dict[str, object]:
    names = {"place": _text(kept.place), "checkout": _text(str(kept.checkout)), "paths": list(map(_text, kept.paths))}
    return kept._asdict() | names


def _text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
