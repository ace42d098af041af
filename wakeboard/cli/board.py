"""`wakeboard board`."""

from contextlib import suppress
from datetime import UTC
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from wakeboard.cli import archiving, completion
from wakeboard.cli.card_choice import CardChoice
from wakeboard.cli.options import (
    CARD_HELP,
    MAX_INT,
    STAGES,
    STATUSES,
    AgentName,
    AsJson,
    BlockedBy,
    BoardName,
    Body,
    DataDir,
    Labels,
    Limit,
    Metadata,
    Note,
    Priority,
    agent_option,
    any_of,
    json_object,
    listed,
    one_of,
    text_of,
    time_option,
)
from wakeboard.cli.output import Cell, Listing, dim, print_json, print_json_list, print_list, remark, report, say
from wakeboard.cli.server import (
    board_ref,
    card_id_of,
    card_ids_of,
    connect,
    find_agent,
    find_board,
    find_card,
    report_change,
    unless_refused,
)
from wakeboard.cli.times import read_period, read_time
from wakeboard.cli.views.boards import flags, print_columns, print_heading, print_stats
from wakeboard.cli.views.cards import status_sentence
from wakeboard.cli.views.events import print_events
from wakeboard.client import Board, Card
from wakeboard.client.text import one_line
from wakeboard.client.types import BoardState, CardSnapshot, CardStatus, Stage
from wakeboard.errors import UserError

app = typer.Typer(name="board", help="See a board, add to it, and follow it.", no_args_is_help=True)
app.add_typer(archiving.board_app)

KINDS = (
    *("created", "moved", "assigned", "edited", "commented", "woken", "reported"),
    *("session-changed", "board-changed", "gate-attempted", "reply-changed", "attachment-changed"),
)
Statuses = Annotated[list[CardStatus] | None, any_of(STATUSES, "Only these")]
Kinds = Annotated[list[str] | None, any_of(KINDS, "Only these events")]
Assignee = Annotated[str | None, agent_option("Only this agent's cards.")]


@app.command("list")
def list_boards(
    archived: Annotated[bool, typer.Option("--archived", help="The archived ones instead.")] = False,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """List the boards."""

    def row(board: Board) -> list[Cell]:
        counts = (board.counts.todo, board.counts.doing, board.counts.blocked, board.counts.done)
        return [one_line(board.owner.name), *(f"{count:,}" for count in counts), flags(board)]

    with connect(data, as_json) as client:
        headings = ["OWNER", "TODO", "DOING", "BLOCKED", "DONE", ""]
        empty = (
            "No board is archived." if archived else "No boards. Make an agent the CEO to have one, or see --archived."
        )
        print_list(client.board.all(archived="ONLY" if archived else None), as_json, headings, row, empty)


@app.command()
def create(owner: AgentName, as_json: AsJson = False, data: DataDir = None) -> None:
    """Open an agent's board, unless it is open already."""
    with connect(data, as_json) as client:
        agent = find_agent(client, owner)
        board = unless_refused(client.board.ensure(agent.id))
    report(board, as_json, f"{agent.name}'s board is {board.id}.")
    if not (agent.ceo or agent.board):
        remark("Nobody sits at it yet. To seat its owner and roster, use `wakeboard team edit NAME --board`.")


@app.command()
def show(
    board: BoardName = None,
    status: Statuses = None,
    stage: Annotated[list[Stage] | None, any_of(STAGES, "Only gated cards at these stages")] = None,
    assignee: Assignee = None,
    label: Annotated[str | None, typer.Option("--label", metavar="LABEL", help="Only cards with this label.")] = None,
    search: Annotated[str | None, typer.Option(metavar="WORDS", help="Only cards that hold these words.")] = None,
    archived: Annotated[bool, typer.Option("--archived", help="The archived cards instead.")] = False,
    at: Annotated[str | None, time_option("As it stood at a past moment")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Show a board's cards, column by column. Given a session, only the cards of that session's tree."""

    moment = None if at is None else read_time(at)
    if moment and (label or search):
        raise UserError("--label and --search go by the cards as they are now, so they cannot be used with --at.")
    with connect(data, as_json) as client:
        found = find_board(client, board)
        session_id = name if (name := (board or "").strip().lower()).startswith("ses_") else None
        choice = CardChoice(found.id, status, stage, assignee, label, search, archived, session_id, moment)
        # A table may be cut short, and the oldest done cards are the ones that it can best do without.
        cards = choice.cards(client, newest_done_first=not as_json)
        listing: Listing[Card | CardSnapshot] = Listing(cards, limit, as_json)
        if as_json:
            print_json_list(listing)
            return

        print_heading(found, f"{moment.astimezone():%Y-%m-%d %H:%M:%S %Z}" if moment else None)
        if session_id:
            say(dim(f"The cards of the tree of {session_id}"))
        if not print_columns(listing):
            say("No cards." if assignee is None or client.team.get(assignee) else f"No agent is named {assignee!r}.")
        listing.remark_on_rest()


@app.command()
def search(
    words: Annotated[
        list[str],
        typer.Argument(metavar="[BOARD] WORDS", help='In one pair of quotes. They may hold "a phrase", or, and -not.'),
    ],
    status: Statuses = None,
    assignee: Assignee = None,
    limit: Limit = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Find cards by the words in them."""
    board, query = _board_and(words, "the words in one pair of quotes")
    if not query.strip():
        raise UserError("Give some words to search for.")
    show(board, status=status, assignee=assignee, search=query, limit=limit, as_json=as_json, data=data)


@app.command()
def add(
    title: Annotated[str, typer.Option(metavar="TEXT", help="What is to be done.")],
    board: BoardName = None,
    assignee: Annotated[str | None, agent_option("The agent to start on it.")] = None,
    body: Body = None,
    blocked_by: BlockedBy = None,
    status: Annotated[CardStatus | None, one_of(STATUSES, "Where it starts")] = None,
    key: Annotated[
        str | None, typer.Option("--key", metavar="KEY", help="A repeat with the same key adds nothing.")
    ] = None,
    priority: Priority = None,
    labels: Labels = None,
    parent: Annotated[str | None, typer.Option(metavar="CARD", help="The card that it is a part of.")] = None,
    metadata: Metadata = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Add a card. Its assignee starts on it at once."""

    with connect(data, as_json) as client:
        ref = board_ref(client, board)
        result = client.board.create(
            title,
            board=ref,
            body=body and text_of(body),
            status=status,
            assignee=assignee,
            blocked_by=card_ids_of(client, listed(blocked_by), ref),
            key=key,
            priority=priority,
            labels=listed(labels),
            parent_id=parent and card_id_of(client, parent, ref),
            metadata=json_object(metadata),
        )
        made = unless_refused(result)

    sentence = (
        status_sentence(made.card) if made.created else f"That key already has a card. {status_sentence(made.card)}"
    )
    report(msgspec.to_builtins(made.card) | {"created": made.created}, as_json, sentence)


@app.command()
def done(
    card: Annotated[list[str], typer.Argument(metavar="[BOARD] CARD", help=CARD_HELP, autocompletion=completion.cards)],
    note: Note = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Finish a card. It needs a note, unless it has one."""
    board, name = _board_and(card, "one card")
    with connect(data, as_json) as client:
        card_id = card_id_of(client, name, board_ref(client, board))
        if board is not None and find_card(client, card_id).board_id != find_board(client, board).id:
            raise UserError(f"{card_id} is not on the board {board!r}.")
        report_change(client.board.update(card_id, "DONE", note and text_of(note)), as_json)


@app.command()
def watch(
    board: BoardName = None,
    card: Annotated[str | None, typer.Option("--card", metavar="CARD", help="Only this card's events.")] = None,
    kind: Kinds = None,
    since: Annotated[str | None, time_option("Begin at a past moment")] = None,
    after: Annotated[str | None, typer.Option(metavar="CURSOR", help="Go on from an event's cursor.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each event.")] = False,
    data: DataDir = None,
) -> None:
    """Print each event as it happens, until Ctrl-C."""

    if since is not None and after is not None:
        raise UserError("Give --since or --after, not both.")
    moment = None if since is None else read_time(since)
    outages = []

    def note_outage(error: Exception) -> None:
        if str(error) not in outages:
            outages.append(str(error))
            remark(f"{str(error).rstrip('.')}. Still trying; no event will be missed.")

    with connect(data, as_json) as client, suppress(KeyboardInterrupt):
        watched = None if card is None else find_card(client, card, board_ref(client, board))
        found = find_board(client, watched.board_id if watched and board is None else board)
        if watched and watched.board_id != found.id:
            raise UserError(f"{watched.id} is not on the board {board!r}.")
        start = found.cursor if after is None and moment is None else after
        remark(f"Watching {found.owner.name}'s board. Ctrl-C stops.")
        events = client.board.watch(
            found.id,
            after=start,
            since=moment,
            card_id=watched.id if watched else None,
            kinds=kind,
            on_outage=note_outage,
        )
        if as_json:
            for event in events:
                print_json(event)
        else:
            print_events(events)


@app.command()
def history(
    board: BoardName = None,
    since: Annotated[str | None, time_option("From this moment")] = None,
    until: Annotated[str | None, time_option("Before this moment")] = None,
    actor: Annotated[str | None, agent_option("Only what this agent, person or key did: a name or an id.")] = None,
    kind: Kinds = None,
    limit: Limit = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """List what has happened, oldest first. A limit keeps the newest."""

    period: dict[str, Any] = read_period(since, until)
    whole = limit == 0 or (limit is None and (as_json or since is not None))
    with connect(data, as_json) as client:
        found = find_board(client, board)
        fetched = client.board.events(found.id, kinds=kind, actor=actor, newest_first=not whole, **period)
        listing = Listing(fetched, 0 if whole else limit, as_json)
        events = listing if whole else reversed(list(listing))
        if as_json:
            print_json_list(events)
        elif not print_events(events):
            say("No events.")
        listing.remark_on_rest()


@app.command()
def stats(
    board: BoardName = None,
    since: Annotated[str | None, time_option("From this UTC day, by default 30 days back")] = None,
    until: Annotated[str | None, time_option("Before this moment")] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Show throughput, cycle time and spend."""

    # Statistics are stored by UTC day. A date read in local time would overlap two of those days.
    period = read_period(since, until, UTC)
    with connect(data, as_json) as client:
        found = find_board(client, board)
        figures = client.board.stats(found.id, **period)
    if as_json:
        print_json(figures)
    else:
        print_stats(found, figures)


@app.command()
def pause(board: BoardName = None, as_json: AsJson = False, data: DataDir = None) -> None:
    """Start no more agents from a board. Those that run go on."""
    _set_paused(board, True, as_json, data)


@app.command()
def resume(board: BoardName = None, as_json: AsJson = False, data: DataDir = None) -> None:
    """Let a paused board start agents again."""
    _set_paused(board, False, as_json, data)


@app.command()
def limits(
    board: BoardName = None,
    max_wakes: Annotated[
        int | None, typer.Option(min=1, max=MAX_INT, metavar="N", help="Starts of a card before it needs a person.")
    ] = None,
    max_cards: Annotated[
        int | None, typer.Option(min=1, max=MAX_INT, metavar="N", help="Cards that agents may create for one goal.")
    ] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Show or change the limits that keep agents from going on for ever."""
    found: BoardState
    with connect(data, as_json) as client:
        if max_wakes is None and max_cards is None:
            found = find_board(client, board)
        else:
            ref = board_ref(client, board)
            found = unless_refused(client.board.configure(ref, max_wakes=max_wakes, max_cards=max_cards))
    cards = f"agents may create {found.max_cards:,} cards in a session or below a top-level card"
    report(found, as_json, f"On {found.id} a card is started at most {found.max_wakes:,} times, and {cards}.")


def _set_paused(name: str | None, paused: bool, as_json: bool, data: Path | None) -> None:
    with connect(data, as_json) as client:
        board = unless_refused(client.board.configure(board_ref(client, name), paused=paused))
    report(board, as_json, f"{board.id} {'is paused' if paused else 'starts agents again'}.")


def _board_and(arguments: list[str], wanted: str) -> tuple[str | None, str]:
    """Splits `[BOARD] THING`, since Typer allows only the last argument to be optional."""
    if len(arguments) > 2:
        raise typer.BadParameter(f"Give a board, if you like, and then {wanted}.")
    return (arguments[0] if len(arguments) == 2 else None), arguments[-1]
