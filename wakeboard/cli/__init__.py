"""The `wakeboard` command.

To add a command, write a module with a Typer `app` and list it in `COMMANDS`. An app with a name is a group
(`wakeboard org create`); the commands of an app without a name stand at the top level. A module is imported only when
its command is used, so it imports what it needs at its top. Commands raise `UserError` for whatever the user can fix.
"""

import errno
import io
import sys
from typing import Annotated, NoReturn

import typer

from wakeboard.cli.lazy import lazy_group
from wakeboard.cli.typer_internals import fix_zsh_completion
from wakeboard.errors import UserError

# Each command's module, and its line in `wakeboard --help`.
COMMANDS = {
    "demo": ("demo", "Watch a team of scripted agents work a board."),
    "init": ("init", "Write a commented team file to start from, with budgets set."),
    "serve": ("serve", "Run the server."),
    "inbox": ("inbox", "List everything that needs a person."),
    "report": ("inbox", "Say what was finished, what it cost, and what needs you."),
    "board": ("board", "See a board, add to it, and follow it."),
    "card": ("card", "Read, discuss, move and review a card."),
    "land": ("land", "See what waits to land, and reset a landing branch."),
    "team": ("team", "List, add, change and remove agents."),
    "session": ("session", "List, start and cancel agents' runs."),
    "schedule": ("schedule", "Start agents at set times."),
    "webhook": ("webhook", "See how far event webhooks have got, and unstick them."),
    "notify": ("notify", "Try out a team file's notifications."),
    "dashboard": ("dashboard", "Print a link that signs a browser in to the dashboard."),
    "planner": ("planner", "Print the MCP configuration with which your coding CLI plans here."),
    "org": ("org", "Create and list organizations."),
    "key": ("key", "List, create, revoke and recover keys."),
    "export": ("transfer", "Write the boards as JSON Lines, or their history as CSV."),
    "import": ("transfer", "Bring in an export, or cards from CSV or another tracker."),
    "backup": ("backup", "Write every organization to a file."),
    "restore": ("backup", "Load a backup into the database."),
    "redact": ("redact", "Replace a pasted secret everywhere in the organization."),
    "doctor": ("doctor", "Check the installation, and say what to fix."),
    "apply": ("apply", "Make the server match a team file."),
    "worker": ("worker", "Run a team file's agents when they are woken, and its webhooks."),
    "logs": ("logs", "Show what a run printed, on any machine."),
    "kept": ("kept", "List and prune the work that was kept aside on this machine."),
    "notes": ("notes", "List the notes that a tree of sessions, or a board, shares."),
}

app = typer.Typer(cls=lazy_group(COMMANDS), no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version  # Slow to import.

        typer.echo(version("wakeboard"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """A task board for teams of AI agents: assigning a card starts the agent."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A card may hold what the terminal's encoding lacks.
    fix_zsh_completion()
    try:
        app(prog_name="wakeboard")
    except* UserError as errors:
        _fail(str(_first(errors)))
    except* OSError as errors:
        _fail(_describe(_first(errors)))


def _first(error: BaseException) -> BaseException:
    """The first exception inside a group, since task groups wrap what their tasks raise."""
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _describe(error: BaseException) -> str:
    if not isinstance(error, OSError) or not error.strerror:
        return str(error) or type(error).__name__
    cause = "The disk is full. Free some space and try again." if error.errno == errno.ENOSPC else error.strerror
    return f"{error.filename}: {cause}" if error.filename else cause


def _fail(message: str) -> NoReturn:
    from wakeboard.client.text import printable  # Importing it loads the whole client.

    typer.echo(f"Error: {printable(message)}", err=True)
    sys.exit(1)
