"""Tables for people and JSON for scripts.

Most printed text comes from users and agents, so it all goes through a `Cell`, which drops terminal escapes and is
never read as markup.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Generic, NamedTuple, TypeVar

import msgspec
import typer
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from wakeboard.client.text import one_line, printable, printable_json

T = TypeVar("T")

ROWS_FOR_PEOPLE = 100
# A long list is laid out in parts, so that it starts at once and takes flat memory.
_ROWS_AT_ONCE = 500
_ID_WIDTH = 30
_UNWRAPPED = 100_000


class Styled(NamedTuple):
    text: str
    style: str


Cell = str | Styled | list[str | Styled]


def dim(text: str) -> Styled:
    return Styled(text, "dim")


def bold(text: str) -> Styled:
    return Styled(text, "bold")


def _json(value: object) -> bytes:

    return printable_json(msgspec.json.encode(value).decode()).encode()


def print_json(value: object) -> None:
    typer.echo(_json(value))


def print_json_list(values: Iterable[object]) -> None:
    """One array, written as it is fetched, with a line for each entry."""
    separator = b"[\n"
    for value in values:
        typer.echo(separator + _json(value), nl=False)
        separator = b",\n"
    typer.echo(b"[]" if separator == b"[\n" else b"\n]")


def report(value: object, as_json: bool, sentence: str) -> None:
    """Prints the result of a write: the value as JSON, or else the sentence."""

    if as_json:
        print_json(_without_blanks(msgspec.to_builtins(value)))
    else:
        typer.echo(one_line(sentence))


def _without_blanks(answer: object) -> object:
    """For a key that may not read, the server names the fields that hold only a blank."""
    if not isinstance(answer, dict):
        return answer
    return {name: value for name, value in answer.items() if name not in answer.get("withheld", ())}


def remark(sentence: str) -> None:
    """Prints to standard error, which keeps it out of a script's data."""

    typer.echo(one_line(sentence), err=True)


class Listing(Generic[T]):
    """The entries up to --limit. Without that option, JSON has them all and a table the first `ROWS_FOR_PEOPLE`."""

    def __init__(self, entries: Iterable[T], limit: int | None, as_json: bool) -> None:
        self._entries = iter(entries)
        self._limit = (None if as_json else ROWS_FOR_PEOPLE) if limit is None else min(limit, sys.maxsize) or None
        self._as_json = as_json

    def __iter__(self) -> Iterator[T]:
        return islice(self._entries, self._limit)

    def remark_on_rest(self) -> None:
        if not self._as_json and next(self._entries, None) is not None:
            remark(f"There are more than these {self._limit}. --limit 0 lists them all.")


def print_list(
    entries: Iterable[T],
    as_json: bool,
    headings: Sequence[str],
    row: Callable[[T], Sequence[Cell]],
    empty: str,
    limit: int | None = 0,
) -> None:
    listing = Listing(entries, limit, as_json)
    if as_json:
        print_json_list(listing)
    elif not print_table(map(row, listing), headings):
        say(empty)
    listing.remark_on_rest()


def print_table(rows: Iterable[Sequence[Cell]], headings: Sequence[str] = (), *, figures: bool = False) -> bool:
    """Returns whether there was a row. The last column takes the room that is left, unless all hold `figures`."""

    rows, printed = iter(rows), False
    while part := list(islice(rows, _ROWS_AT_ONCE)):
        table = Table(box=None, pad_edge=False, show_header=bool(headings) and not printed, header_style="bold")
        for index in range(len(part[0])):
            table.add_column(
                headings[index] if headings else "",
                # An id that is cut or folded cannot be copied.
                no_wrap=index == 0 and all(_text(row[0]).cell_len <= _ID_WIDTH for row in part),
                overflow="fold",
                justify="right" if figures and index else "left",
            )
        for row in part:
            table.add_row(*map(_text, row))
        _print(table)
        printed = True
    return printed


def print_fields(fields: Iterable[tuple[str, Cell | None]]) -> None:
    """Names and values, without those that are empty."""
    print_table((dim(name), value) for name, value in fields if value)


def print_section(heading: Cell, text: str | None) -> None:

    if text:
        say("")
        say(bold(heading) if isinstance(heading, str) else heading)
        _print(Padding(_text(text), (0, 0, 0, 2), expand=False))


def say(cell: Cell) -> None:
    _print(_text(cell))


def width() -> int | None:
    """The terminal's width. None in a pipe, where each entry stays on one line."""
    return None if _console().width == _UNWRAPPED else _console().width


def _text(cell: Cell) -> Text:

    parts = [Styled(p, "") if isinstance(p, str) else p for p in (cell if isinstance(cell, list) else [cell])]
    return Text.assemble(*[(printable(part.text).expandtabs(4), part.style) for part in parts])


@cache
def _console() -> Console:

    return Console(width=None if sys.stdout.isatty() or "COLUMNS" in os.environ else _UNWRAPPED)


def _print(thing: RenderableType) -> None:
    with _console().capture() as capture:
        _console().print(thing)
    typer.echo("\n".join(line.rstrip() for line in capture.get().splitlines()), color=True)
