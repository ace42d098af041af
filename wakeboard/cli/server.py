"""Connecting to the server, and looking up the agents, cards and boards that a command names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from wakeboard.cli.output import print_json, report
from wakeboard.cli.views.cards import status_sentence
from wakeboard.client import ApiError, Board, Card, Client, Refusal
from wakeboard.client.credentials import load_credentials
from wakeboard.client.types import AgentActivity, CardWithUsage
from wakeboard.errors import UserError

T = TypeVar("T")

_ID = re.compile(r"(brd|agt|crd|ses)_[0-9a-z]{26}")
# These take about a second: long enough to recover a lost reply, and short enough when the server is down.
_RETRIES = 5


class _Refused(UserError):
    """A refusal from the server, or a failed look-up reported in the same form."""

    def __init__(self, code: str, message: str, **details: object) -> None:
        super().__init__(f"{message} ({code})")
        self.data = {"refusal": code, "message": message, **details}


@contextmanager
def connect(data: Path | None, as_json: bool = False) -> Iterator[Client]:
    """A refusal inside the block ends the command. With `as_json` it is also printed as JSON on standard output."""

    server = load_credentials(data and data.expanduser())
    try:
        with Client(server.url, server.token, retries=_RETRIES) as client:
            yield client
    except _Refused as refused:
        if as_json:
            print_json(refused.data)
        raise


def unless_refused(result: T | Refusal) -> T:

    if isinstance(result, Refusal):
        raise _Refused(result.code, result.message, **result.details)
    return result


def report_change(result: Card | Refusal, as_json: bool) -> None:

    card = unless_refused(result)
    report(card, as_json, status_sentence(card))


def find_agent(client: Client, name: str) -> AgentActivity:
    if agent := client.team.get(name):
        return agent

    team = list(client.team.activity())
    if agent := next((each for each in team if each.id == name.strip().lower()), None):
        return agent
    close = get_close_matches(name.lower(), [each.name for each in team], n=1)
    hint = f"Did you mean {close[0]!r}?" if close else "`wakeboard team list` shows the team."
    raise _Refused("unknown_member", f"There is no agent named {name!r}. {hint}")


def look_up_card_id(client: Client, name: str, board: str | None = None) -> str | None:
    """The id for a number, a key, `OWNER#NUMBER`, `OWNER#KEY`, or the start of an id. `board` is a reference.

    A whole id is not looked up, so that a key which may only write can use it.
    """
    if _ID.fullmatch(name.strip().lower()):
        return name.strip().lower()
    card = client.board.card_named(name, board)
    owner, _, rest = name.partition("#")
    # A key such as `ops#12` must not silently stand in for the card that the CLI shows under that name.
    if owner.strip() and rest and (card is None or rest.isdecimal()):
        try:
            owned = client.board.card_named(f"#{rest}" if rest.isdecimal() else rest, board_ref(client, owner))
        except (_Refused, ApiError):
            if card is None:
                raise
            owned = None
        if card and owned and card.id != owned.id:
            raise UserError(f"{name!r} is the key of {card.id} and the number of {owned.id}. Give the id.")
        card = card or owned
    return card.id if card else None


def card_id_of(client: Client, name: str, board: str | None = None) -> str:
    """A name that fits no card is passed on, so that the server refuses it as it would for any client."""
    return look_up_card_id(client, name, board) or name.strip().lower()


def card_ids_of(client: Client, names: list[str] | None, board: str | None) -> list[str] | None:
    return names and [card_id_of(client, name, board) for name in names]


def blocker_ids_of(client: Client, names: list[str], card_id: str) -> list[str]:
    """A card waits only on cards of its own board, so that is where their numbers and keys are looked for."""
    are_ids = all(_ID.fullmatch(name.strip().lower()) for name in names)
    card = None if are_ids else client.board.card(card_id)
    return card_ids_of(client, names, card.board_id if card else None) or []


def find_card(client: Client, name: str, board: str | None = None) -> CardWithUsage:
    if card := client.board.card(card_id_of(client, name, board)):
        return card
    hint = "`wakeboard board show` lists the cards. For a number on another board, write OWNER#NUMBER."
    raise _Refused("unknown_card", f"There is no card {name!r}. {hint}")


def board_ref(client: Client, name: str | None) -> str | None:
    """Turns an owner's name, or the id of anything on a board, into a reference that the API accepts."""

    if name is None:
        return None
    found = _ID.fullmatch(name.strip().lower())
    match found and found[1]:
        case "crd":
            return find_card(client, name.strip().lower()).board_id
        case "ses":
            session = client.sessions.get(name.strip().lower())
            if session is None or session.board_id is None:
                raise _Refused("no_board", f"There is no session {name!r} on any board.")
            return session.board_id
    if found:
        return found[0]
    # A session may see its own board's owner but not the rest of the team.
    owned = (
        board.id
        for board in client.board.all(archived="INCLUDE")
        if board.owner.name.casefold() == name.strip().casefold()
    )
    try:
        return find_agent(client, name).id
    except ApiError as error:
        if error.code != "FORBIDDEN" or (seat := next(owned, None)) is None:
            raise
        return seat


def find_board(client: Client, name: str | None) -> Board:
    if board := client.board.get(board_ref(client, name)):
        return board
    if name is None:
        raise _Refused("no_board", "There is no company board, since no agent is the CEO. Name a board by its owner.")
    raise _Refused("no_board", f"There is no board {name!r}. `wakeboard board list` shows the boards.")
