"""The commands of `wakeboard card` that add, list, fetch and delete attachments."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from wakeboard.cli.options import AsJson, CardId, DataDir, Yes, confirm, id_argument
from wakeboard.cli.output import print_json_list, print_list, remark, report, say
from wakeboard.cli.server import card_id_of, connect, unless_refused
from wakeboard.cli.views.attachments import HEADINGS, attachment_row, file_size
from wakeboard.client import Attachment, Client, Refusal
from wakeboard.client.text import one_line
from wakeboard.errors import UserError

app = typer.Typer()

_STANDARD = Path("-")
AttachmentId = Annotated[str, id_argument("An att_ id, as `card attachments` lists.")]
Attach = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", exists=True, dir_okay=False, help="A file that goes with it. Repeatable."),
]


@app.command()
def attach(
    card: CardId,
    files: Annotated[
        list[Path],
        typer.Argument(exists=True, dir_okay=False, allow_dash=True, help="Up to 25 MB each. - is standard input."),
    ],
    name: Annotated[str | None, typer.Option(metavar="TEXT", help="Its name, in place of the file's own.")] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Attach files to a card. This wakes nobody: see `reply --attach`."""
    if name is not None and len(files) > 1:
        raise typer.BadParameter("--name is for one file.")
    if name is None and _STANDARD in files:
        raise typer.BadParameter("Give standard input a --name.")
    with connect(data, as_json) as client:
        card_id, added = card_id_of(client, card), []
        for file in files:
            added.append(each := _add(client, card_id, file, name))
            if not as_json:
                say(one_line(f"Attached {each.name} ({file_size(each.size)}) as {each.id}."))
    if as_json:
        print_json_list(added)


def attach_all(client: Client, card_id: str, files: list[Path] | None) -> list[str] | None:
    """For a comment or a reply. Returns the attachments' ids."""
    return [_add(client, card_id, file).id for file in files] if files else None


def _add(client: Client, card_id: str, file: Path, name: str | None = None) -> Attachment:
    result = client.attachments.add(card_id, sys.stdin.buffer if file == _STANDARD else file, name=name)
    if isinstance(result, Refusal):
        result = replace(result, message=one_line(f"{name or file} was not attached. {result.message}"))
    return unless_refused(result)


@app.command()
def attachments(card: CardId, as_json: AsJson = False, data: DataDir = None) -> None:
    """List a card's attachments."""
    with connect(data, as_json) as client:
        found = client.attachments.on_card(card_id_of(client, card))
    print_list(found, as_json, HEADINGS, attachment_row, "It has no attachments.")


@app.command()
def fetch(
    attachment: AttachmentId,
    file: Annotated[
        Path | None, typer.Argument(help="A file or folder. - is standard output. Default: its own name, here.")
    ] = None,
    data: DataDir = None,
) -> None:
    """Save an attachment. It replaces an existing file only if you name that file."""
    with connect(data) as client:
        if file == _STANDARD:
            if sys.stdout.isatty():
                raise UserError("A terminal would obey the controls in it. Name a file, or pipe it into a pager.")
            unless_refused(client.attachments.save(attachment, sys.stdout.buffer))
            return
        if file is None or file.is_dir():
            file = (file or Path()) / Path(_find(client, attachment).name).name
            if file.exists() or file.is_symlink():
                raise UserError(f"{file} exists. Name the file to write.")
        if not file.parent.is_dir():
            raise UserError(f"There is no folder {file.parent}.")
        unless_refused(client.attachments.save(attachment, file))
    remark(f"Wrote {file}.")


@app.command()
def detach(attachment: AttachmentId, yes: Yes = False, as_json: AsJson = False, data: DataDir = None) -> None:
    """Delete an attachment for good."""
    with connect(data, as_json) as client:
        confirm(f"Delete {one_line(attachment)} for good?", yes)
        unless_refused(client.attachments.delete(attachment))
    report({"attachmentId": attachment}, as_json, f"Deleted {attachment}.")


def _find(client: Client, attachment_id: str) -> Attachment:
    if (found := client.attachments.get(attachment_id)) is None:
        raise UserError(f"There is no attachment {attachment_id}. `wakeboard card attachments` lists a card's.")
    return found
