"""A card's change, in full."""

import typer

from wakeboard.cli.output import Cell, Styled, print_fields, print_section, print_table, remark, say
from wakeboard.cli.views.formatting import count, state, word
from wakeboard.client.changes import ChangeWithDiff, FileChange
from wakeboard.client.text import one_line, visible

_COLOURS = (("+++ ", None), ("--- ", None), ("+", "green"), ("-", "red"), ("@@", "cyan"))


def print_change(change: ChangeWithDiff) -> None:
    print_fields(
        [
            ("branch", one_line(change.branch)),
            ("state", state(change.state)),
            ("base", change.base),
            ("head", change.head or "nothing is committed yet"),
            ("landed as", change.landed_as),
            ("approved by", change.approved_by and one_line(change.approved_by)),
            ("sent back", word(change.sent_back.cause) if change.sent_back else None),
            ("problem", change.problem),
            ("not committed", "\n".join(map(visible, change.left_out))),
            ("check", state("PASS" if change.check.passed else "FAIL") if change.check else None),
        ]
    )
    if change.files:
        say("")
        print_table(map(_file_row, change.files))
    if unlisted := change.file_count - len(change.files):
        say(f"and {count(unlisted, 'more file')}")
    if change.check and not change.check.passed:
        print_section("What the check printed", change.check.output)
    if change.patch:
        say("")
    print_patch(change)


def print_patch(change: ChangeWithDiff) -> None:
    """Line for line, so that what a person approves is neither wrapped nor missing a character."""
    for line in change.patch.removesuffix("\n").split("\n") if change.patch else ():
        typer.secho(visible(line), fg=next((colour for start, colour in _COLOURS if line.startswith(start)), None))
    whole = f"`git diff {change.base} {change.head}` shows it whole."
    if change.patch is None and change.file_count:
        remark(f"The patch has expired or been erased, or this key lacks the scope content:read. {whole}")
    elif change.patch_cut:
        remark(f"The patch is cut here. {whole}")


def _file_row(file: FileChange) -> list[Cell]:
    if file.added is None:
        return [visible(file.path), "binary", ""]
    return [visible(file.path), Styled(f"+{file.added}", "green"), Styled(f"-{file.removed or 0}", "red")]
