"""`wakeboard card`. The actions of gated cards are in `gate_actions`."""

from shlex import quote
from typing import Annotated, Any

import msgspec
import typer

from wakeboard.cli import approval, archiving, attachments, completion, gate_actions
from wakeboard.cli.card_names import card_names
from wakeboard.cli.options import (
    MAX_INT,
    STATUSES,
    AsJson,
    BlockedBy,
    Body,
    CardId,
    DataDir,
    Labels,
    Metadata,
    Note,
    Priority,
    agent_option,
    json_object,
    listed,
    one_of,
    one_of_argument,
    text_of,
)
from wakeboard.cli.output import dim, print_json, print_json_list, print_table, report, say
from wakeboard.cli.server import (
    blocker_ids_of,
    card_id_of,
    connect,
    find_card,
    report_change,
    unless_refused,
)
from wakeboard.cli.views.cards import column, print_card, status_sentence
from wakeboard.cli.views.changes import print_change
from wakeboard.cli.views.events import print_events
from wakeboard.cli.views.formatting import state
from wakeboard.client.text import one_line
from wakeboard.client.types import CardStatus
from wakeboard.errors import UserError

app = typer.Typer(name="card", help="Read, discuss, move and review a card.", no_args_is_help=True)
app.add_typer(gate_actions.app)
app.add_typer(approval.app)
app.add_typer(attachments.app)
app.add_typer(archiving.card_app)

Nobody = Annotated[bool, typer.Option("--nobody", help="Take it from its assignee.")]


@app.command()
def show(card: CardId, as_json: AsJson = False, data: DataDir = None) -> None:
    """Show a card with its attachments and comments."""

    with connect(data, as_json) as client:
        found = find_card(client, card)
        files, comments = client.attachments.on_card(found.id), client.board.comments(found.id)
        if as_json:
            print_json(msgspec.to_builtins(found) | {"attachments": files, "comments": list(comments)})
        else:
            print_card(found, comments, files, card_names(client, [*found.blockers, found.parent_id]))


@app.command()
def diff(card: CardId, as_json: AsJson = False, data: DataDir = None) -> None:
    """Show the work on a card's branch: its files, its last check and its patch."""
    with connect(data, as_json) as client:
        card_id = find_card(client, card).id
        change = client.changes.diff(card_id)
        name = card_names(client, [card_id])[card_id]
    if change is None:
        raise UserError(f"{name} has no git branch. Only a card that has run in a git worktree has one.")
    if as_json:
        return print_json(change)
    print_change(change)
    if change.state == "APPROVAL":
        say(f"\nTo let it land: wakeboard card approve {quote(name)} --head {(change.head or '')[:12]}")
    return None


@app.command()
def why(card: CardId, as_json: AsJson = False, data: DataDir = None) -> None:
    """Say why nobody is working on a card."""

    with connect(data, as_json) as client:
        found = find_card(client, card)
        if as_json:
            print_json(
                {"id": found.id, "status": found.status, "waiting": found.waiting, "blockedBy": found.blocked_by}
            )
            return
        say(one_line(status_sentence(found)) + ("" if found.waiting else " It waits for nothing."))
        blockers = [find_card(client, blocker) for blocker in found.blocked_by]
        print_table([dim(each.id), f"#{each.number}", state(column(each)), one_line(each.title)] for each in blockers)


@app.command()
def children(card: CardId, as_json: AsJson = False, data: DataDir = None) -> None:
    """List the cards that a goal was split into."""
    with connect(data, as_json) as client:
        found = client.board.children(find_card(client, card).id)
        if as_json:
            print_json_list(found)
        else:
            print_table([dim(each.id), f"#{each.number}", state(column(each)), one_line(each.title)] for each in found)


@app.command()
def history(card: CardId, as_json: AsJson = False, data: DataDir = None) -> None:
    """List what has happened to a card."""

    with connect(data, as_json) as client:
        events = client.board.history(find_card(client, card).id)
        if as_json:
            print_json_list(events)
        else:
            print_events(events, of_one_card=True)


@app.command()
def comment(
    card: CardId,
    text: Annotated[str, typer.Argument(help="The comment. - reads standard input.")],
    attach: attachments.Attach = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Comment on a card. This wakes nobody: see `reply`."""
    with connect(data, as_json) as client:
        card_id, body = card_id_of(client, card), text_of(text)
        attachment_ids = attachments.attach_all(client, card_id, attach)
        added = unless_refused(client.board.comment(card_id, body, attachment_ids=attachment_ids))
        report(added, as_json, f"Commented on {card_names(client, [added.card_id])[added.card_id]}.")


@app.command()
def reply(
    card: CardId,
    text: Annotated[str, typer.Argument(help="What to tell the agent. - reads standard input.")],
    attach: attachments.Attach = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Tell a card's agent something, or answer its question.

    A live run gets it at once. A parked card starts again, and a finished one is reopened.
    """
    with connect(data, as_json) as client:
        card_id, body = card_id_of(client, card), text_of(text)
        attachment_ids = attachments.attach_all(client, card_id, attach)
        sent = unless_refused(client.replies.send(card_id, body, attachment_ids=attachment_ids))
        name = card_names(client, [sent.card_id])[sent.card_id]
    report(sent, as_json, f"Replied on {name}. `wakeboard card show` says when its agent has got it.")


@app.command()
def assign(
    card: CardId,
    agent: Annotated[str | None, typer.Argument(help="The agent's name.", autocompletion=completion.agents)] = None,
    nobody: Nobody = False,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Hand a card to an agent, which starts it."""
    if (agent is None) != nobody:
        raise typer.BadParameter("Give either an agent's name or --nobody.")
    with connect(data, as_json) as client:
        report_change(client.board.assign(card_id_of(client, card), agent), as_json)


@app.command()
def move(
    card: CardId,
    status: Annotated[CardStatus, one_of_argument(STATUSES, "Where to")],
    note: Note = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Move a card, under the guards that hold for its assignee."""
    with connect(data, as_json) as client:
        report_change(client.board.update(card_id_of(client, card), status, note and text_of(note)), as_json)


@app.command()
def edit(
    card: CardId,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="What is to be done.")] = None,
    body: Body = None,
    note: Note = None,
    status: Annotated[CardStatus | None, one_of(STATUSES, "Where to")] = None,
    assignee: Annotated[str | None, agent_option("Its agent.")] = None,
    nobody: Nobody = False,
    blocked_by: BlockedBy = None,
    priority: Priority = None,
    labels: Labels = None,
    metadata: Metadata = None,
    if_version: Annotated[
        int | None, typer.Option(min=0, max=MAX_INT, metavar="N", help="Refuse if the card has changed since.")
    ] = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Change any field of a card, past the claim guards.

    --label and --blocked-by replace the whole list, and an empty one ('') clears it.
    """
    if assignee is not None and nobody:
        raise typer.BadParameter("Give --assignee or --nobody, not both.")
    fields: dict[str, Any] = {
        "title": title,
        "body": body and text_of(body),
        "note": note and text_of(note),
        "status": status,
        "assignee": assignee,
        "blocked_by": listed(blocked_by),
        "priority": priority,
        "labels": listed(labels),
        "metadata": json_object(metadata),
    }
    fields = {name: value for name, value in fields.items() if value is not None} | (
        {"assignee": None} if nobody else {}
    )
    if not fields:
        raise UserError("Name something to change, such as --title. --help lists the fields.")
    with connect(data, as_json) as client:
        card_id = card_id_of(client, card)
        if "blocked_by" in fields:
            fields["blocked_by"] = blocker_ids_of(client, fields["blocked_by"], card_id)
        report_change(client.board.edit(card_id, expected_version=if_version, **fields), as_json)


@app.command()
def wait(
    card: CardId,
    blockers: Annotated[list[str], typer.Argument(help="The cards to wait for.", autocompletion=completion.cards)],
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Make a card wait for more cards."""
    with connect(data, as_json) as client:
        card_id = card_id_of(client, card)
        blocker_ids = blocker_ids_of(client, listed(blockers) or [], card_id)
        report_change(client.board.add_blockers(card_id, blocker_ids), as_json)


@app.command()
def cancel(
    card: CardId,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. It becomes the card's note.")],
    with_children: Annotated[bool, typer.Option("--with-children", help="Also the open cards below it.")] = False,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """End a card unfinished, and stop its run."""
    with connect(data, as_json) as client:
        report_change(
            client.board.cancel(card_id_of(client, card), text_of(reason), with_children=with_children), as_json
        )
