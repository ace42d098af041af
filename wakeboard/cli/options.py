"""Options that several commands share."""

import math
import sys
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from wakeboard.cli import completion
from wakeboard.errors import UserError

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000

DataDir = Annotated[
    Path | None,
    typer.Option(
        "--data",
        metavar="DIR",
        file_okay=False,
        help="The folder that holds the local database and credentials.json. Default: that of the team here.",
    ),
]
TakeOver = Annotated[
    bool, typer.Option("--take-over", help="Accept agents that were last applied from an unrelated repository.")
]


def _choosing(choices: tuple[str, ...], text: str, *, many: bool = True) -> Any:
    """An option whose values are the API's own words, in any letter case and with a hyphen or a space for `_`."""

    def read(given: str) -> str:
        word = "_".join(given.lower().replace("-", " ").replace("_", " ").split())
        spelled = {choice.replace("-", "_"): choice for choice in choices}
        if word not in spelled:
            raise typer.BadParameter(f"{given!r} is not one of {', '.join(choices)}.")
        return word.upper()

    def check(given: Any) -> Any:
        if not given and given != "":
            return None
        return [read(part) for each in given for part in each.split(",")] if many else read(given)

    described = f"{text}: {', '.join(choices)}." + " Separate several with commas." * many
    # With a parser, Typer leaves the parameter's type alone, so that can be the client's own, such as `CardStatus`.
    return {
        "parser": str,
        "callback": check,
        "autocompletion": lambda: list(choices),
        "help": described,
        "metavar": "WORD",
    }


def any_of(choices: tuple[str, ...], text: str) -> Any:
    return typer.Option(**_choosing(choices, text))


def one_of(choices: tuple[str, ...], text: str) -> Any:
    return typer.Option(**_choosing(choices, text, many=False))


def one_of_argument(choices: tuple[str, ...], text: str) -> Any:
    return typer.Argument(**_choosing(choices, text, many=False) | {"metavar": None})


def listed(values: list[str] | None) -> list[str] | None:
    """The values of an option that can be repeated or hold commas. Giving it once, empty, means none."""
    return [part.strip() for value in values for part in value.split(",") if part.strip()] if values else None


def text_of(value: str) -> str:
    """`-` stands for standard input."""
    if value != "-":
        return value
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").replace("\r\n", "\n").rstrip("\n")
    except UnicodeDecodeError:
        raise UserError("Standard input is not UTF-8 text.") from None


def json_object(value: str | None) -> dict[str, Any] | None:

    try:
        return None if value is None else msgspec.json.decode(text_of(value), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise typer.BadParameter(f"This is not a JSON object: {error}", param_hint="--metadata") from None


def _bare_id(value: str) -> str:
    return value.strip().lower()


def id_argument(text: str, complete: Any = None) -> Any:
    return typer.Argument(help=text, callback=_bare_id, autocompletion=complete)


def agent_option(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar="AGENT", autocompletion=completion.agents)


def time_option(text: str) -> Any:
    return typer.Option(help=f"{text}: 7d, yesterday, 2027-01-31, 2027-01-31T09:30.", metavar="TIME")


STATUSES = ("todo", "doing", "blocked", "done")
STAGES = ("backlog", "planned", "in-progress", "in-review", "blocked", "done")
MAX_INT = 2**31 - 1  # The largest GraphQL Int.

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
BoardName = Annotated[
    str | None,
    typer.Argument(
        help="Its owner's name, or the id of the board, its owner, or a card or session on it. Default: the company's.",
        autocompletion=completion.agents,
    ),
]
AgentName = Annotated[str, typer.Argument(help="The agent's name.", autocompletion=completion.agents)]
CARD_HELP = "Its number, its key, or the start of its id. On another board than the company's: OWNER#NUMBER."
CardId = Annotated[str, typer.Argument(help=CARD_HELP, autocompletion=completion.cards)]
Limit = Annotated[
    int | None,
    typer.Option("--limit", "-n", min=0, metavar="N", help="List at most this many. 0 lists all."),
]
Body = Annotated[str | None, typer.Option(metavar="TEXT", help="The brief. - reads standard input.")]
Note = Annotated[str | None, typer.Option(metavar="TEXT", help="What came of the work. - reads standard input.")]
Priority = Annotated[int | None, typer.Option(min=-MAX_INT, max=MAX_INT, metavar="N", help="Higher starts first.")]
Labels = Annotated[list[str] | None, typer.Option("--label", metavar="LABEL", help="Repeat it, or use commas.")]
Metadata = Annotated[str | None, typer.Option(metavar="JSON", help="An object of your own.")]
BlockedBy = Annotated[
    list[str] | None,
    typer.Option(
        metavar="CARD",
        help="A card to wait for. Repeat it, or use commas.",
        autocompletion=completion.cards,
    ),
]


def finite(value: float | None) -> float | None:
    """Refuses NaN and infinity. JSON would send them as null, as if the option had not been given."""
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter(f"{value} is not a number.")
    return value


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UserError(f"{question} To do so, add --yes.")
    typer.confirm(question, abort=True, err=True)
