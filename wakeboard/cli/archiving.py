"""The commands of `wakeboard board` and `wakeboard card` that archive, and undo it."""

from typing import Annotated

import typer

from wakeboard.cli.options import AsJson, BoardName, CardId, DataDir, time_option
from wakeboard.cli.output import report
from wakeboard.cli.server import board_ref, card_id_of, connect, report_change, unless_refused
from wakeboard.cli.times import read_time
from wakeboard.cli.views.formatting import count

board_app = typer.Typer()
card_app = typer.Typer()


@card_app.command("archive")
def archive_card(card: CardId, as_json: AsJson = False, data: DataDir = None) -> None:
    """Take a done card off the board. It stays in history, search and exports."""
    with connect(data, as_json) as client:
        report_change(client.archive.card(card_id_of(client, card)), as_json)


@card_app.command("unarchive")
def unarchive_card(card: CardId, as_json: AsJson = False, data: DataDir = None) -> None:
    """Put an archived card back among the done ones."""
    with connect(data, as_json) as client:
        report_change(client.archive.restore_card(card_id_of(client, card)), as_json)


@board_app.command()
def archive_cards(
    done_before: Annotated[str, time_option("Those that became done before this moment")],
    board: BoardName = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Archive a board's old done cards."""
    moment = read_time(done_before)
    with connect(data, as_json) as client:
        archived = unless_refused(client.archive.cards(moment, board_ref(client, board)))
    report({"count": archived}, as_json, f"Archived {count(archived, 'card')}.")


@board_app.command()
def unarchive_cards(
    since: Annotated[str, time_option("Those that were archived since this moment")],
    board: BoardName = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Bring back the cards that were archived lately."""
    moment = read_time(since)
    with connect(data, as_json) as client:
        restored = unless_refused(client.archive.restore_cards(moment, board_ref(client, board)))
    report({"count": restored}, as_json, f"Brought back {count(restored, 'card')}.")


@board_app.command("archive")
def archive_board(
    board: Annotated[str, typer.Argument(help="Its owner's name, or its id.")],
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Put a whole board away. It starts nothing, and leaves the list of boards and the inbox."""
    with connect(data, as_json) as client:
        state = unless_refused(client.archive.board(board_ref(client, board)))
    report(state, as_json, f"{state.id} is archived. Its cards and schedules start nothing until you unarchive it.")


@board_app.command("unarchive")
def unarchive_board(board: BoardName = None, as_json: AsJson = False, data: DataDir = None) -> None:
    """Bring an archived board back as it was."""
    with connect(data, as_json) as client:
        state = unless_refused(client.archive.restore_board(board_ref(client, board)))
    report(state, as_json, f"{state.id} is back{', and is paused' if state.paused else ''}.")
