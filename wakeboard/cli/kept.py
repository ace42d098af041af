"""`wakeboard kept`."""

import os
from typing import Annotated

import typer

from wakeboard.cli.options import AsJson, DataDir, Yes
from wakeboard.cli.output import print_json_list, remark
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
        typer.echo("\n".join(map(_describe, found)))


@app.command("prune")
def prune_kept(
    cards: Annotated[list[str] | None, typer.Argument(help="Ids from the list's first column.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Prune what is kept of every card.")] = False,
    yes: Yes = False,
    data: DataDir = None,
) -> None:
    """Delete what was kept aside, for good. Files in an open card's worktree are left alone."""
    if everything == bool(cards):
        raise UserError("Name the cards to prune, or else pass --all. `wakeboard kept list` shows them.")
    found = [kept for kept in all_kept(data_folder(data)) if kept.kind != "open"]
    if unknown := set(cards or ()) - {kept.subject for kept in found}:
        raise UserError(f"Nothing that can be pruned is kept of {', '.join(sorted(unknown))}.")
    chosen = [kept for kept in found if not cards or kept.subject in cards]
    if chosen and not yes:
        typer.echo("\n".join(map(_describe, chosen)), err=True)
        typer.confirm("Delete these for good?", abort=True, err=True)
    for kept in chosen:
        prune(kept)
    typer.echo(f"Pruned: {len(chosen)}.")


def _describe(kept: Kept) -> str:
    names = ", ".join(kept.paths[:_MOST_NAMED]) + (", ..." if len(kept.paths) > _MOST_NAMED else "")
    what = {
        "files": f"{names} ({kept.size:,} bytes) in {kept.place}",
        "open": f"{names}, still in the card's worktree {kept.place}",
        "branch": f"the branch {kept.place} of {kept.checkout}",
    }
    return f"{kept.subject}  {kept.since.astimezone():%Y-%m-%d %H:%M}  {one_line(_text(what[kept.kind]))}"


def _as_json(kept: Kept) -> dict[str, object]:
    names = {"place": _text(kept.place), "checkout": _text(str(kept.checkout)), "paths": list(map(_text, kept.paths))}
    return kept._asdict() | names


def _text(path: str) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")
