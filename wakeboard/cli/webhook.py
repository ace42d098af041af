"""`wakeboard webhook`. Webhooks are named in the team file; these commands see to their cursors."""

from typing import Annotated

import typer

from wakeboard.cli.options import AsJson, DataDir, Yes, agent_option, confirm, time_option
from wakeboard.cli.output import Cell, Styled, print_list, report
from wakeboard.cli.server import connect, find_board, unless_refused
from wakeboard.cli.times import read_time
from wakeboard.client import Client
from wakeboard.client.text import one_line
from wakeboard.client.webhooks import Webhook
from wakeboard.errors import UserError

app = typer.Typer(name="webhook", help="See how far event webhooks have got, and unstick them.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Its name in the team file.")]
OnBoard = Annotated[str | None, agent_option("The board's owner, if the webhook follows several.", "--board")]


@app.command("list")
def list_webhooks(as_json: AsJson = False, data: DataDir = None) -> None:
    """List each webhook on each of its boards."""

    def row(webhook: Webhook) -> list[Cell]:
        state = Styled("Sending.", "green") if webhook.claimed else Styled("No worker sends it.", "yellow")
        problem = Styled(one_line(webhook.problem or ""), "red")
        about: Cell = problem if webhook.problem and webhook.claimed else [state, " ", problem]
        return [one_line(webhook.name), owners.get(webhook.board_id, webhook.board_id), f"{webhook.behind:,}", about]

    with connect(data, as_json) as client:
        owners = {board.id: one_line(board.owner.name) for board in client.board.all(archived="INCLUDE")}
        print_list(client.webhooks.all(), as_json, ["NAME", "BOARD", "BEHIND", "STATE"], row, "No webhooks.")


@app.command()
def skip(name: Name, board: OnBoard = None, as_json: AsJson = False, data: DataDir = None) -> None:
    """Pass over the event that a receiver will not take."""
    with connect(data, as_json) as client:
        webhook = _find(client, name, board)
        event = next(client.board.events(webhook.board_id, after=webhook.cursor), None)
        if event is None or not webhook.problem:
            raise UserError(f"{webhook.name!r} is not stuck on any event.")
        moved = unless_refused(client.webhooks.move(webhook.id, event.cursor))
    report(moved, as_json, f"Skipped event {event.number}. {webhook.name} is {moved.behind:,} behind.")


@app.command()
def move(
    name: Name,
    to: Annotated[str, time_option("Send the events from this moment on")],
    board: OnBoard = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Drop a webhook's backlog, or have events sent again."""

    moment = read_time(to)
    with connect(data, as_json) as client:
        webhook = _find(client, name, board)
        cursor = client.board.cursor_at(moment, webhook.board_id)
        moved = unless_refused(client.webhooks.move(webhook.id, cursor))
    report(moved, as_json, f"{webhook.name} is {moved.behind:,} behind.")


@app.command()
def delete(name: Name, board: OnBoard = None, yes: Yes = False, as_json: AsJson = False, data: DataDir = None) -> None:
    """Forget a webhook that has left the team file."""
    with connect(data, as_json) as client:
        webhook = _find(client, name, board)
        confirm(f"Forget {webhook.name!r}, and the {webhook.behind:,} events that it has not been sent?", yes)
        report(unless_refused(client.webhooks.delete(webhook.id)), as_json, f"Forgot {webhook.name}.")


def _find(client: Client, name: str, board: str | None) -> Webhook:
    board_id = board and find_board(client, board).id
    named = [each for each in client.webhooks.all() if each.name.casefold() == name.strip().casefold()]
    found = [each for each in named if board_id in (None, each.board_id)]
    if len(found) > 1:
        raise UserError(f"{name!r} follows several boards. Choose one with --board.")
    if not found:
        raise UserError(f"There is no webhook {name!r}{' on that board' * bool(named)}. See `wakeboard webhook list`.")
    return found[0]
