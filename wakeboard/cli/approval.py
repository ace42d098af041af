"""`wakeboard card approve` and `reject`: a person's word on a change that is to land, or on a gated card."""

from typing import Annotated

import typer

from wakeboard.cli.gate_actions import Notes
from wakeboard.cli.options import MAX_INT, AsJson, CardId, DataDir, text_of
from wakeboard.cli.server import card_id_of, connect, report_change
from wakeboard.client import Card, Client, Refusal
from wakeboard.errors import UserError

app = typer.Typer()

# Neither has a default, so that a decision cannot apply to work that came after the person looked.
Head = Annotated[str | None, typer.Option(metavar="COMMIT", help="The head that you read. `card diff` gives it.")]
Revision = Annotated[
    int | None, typer.Option(min=0, max=MAX_INT, metavar="N", help="Gated: the revision that you judged.")
]
_SHORTEST_HEAD = 7


@app.command()
def approve(
    card: CardId,
    head: Head = None,
    revision: Revision = None,
    notes: Notes = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Let a change land, or approve a critical gated card."""
    with connect(data, as_json) as client:
        report_change(_decide(client, card_id_of(client, card), head, revision, True, notes), as_json)


@app.command()
def reject(
    card: CardId,
    head: Head = None,
    revision: Revision = None,
    notes: Notes = None,
    as_json: AsJson = False,
    data: DataDir = None,
) -> None:
    """Refuse approval, which parks the card."""
    with connect(data, as_json) as client:
        report_change(_decide(client, card_id_of(client, card), head, revision, False, notes), as_json)


def _decide(
    client: Client, card_id: str, head: str | None, revision: int | None, approved: bool, notes: str | None
) -> Card | Refusal:
    if (head is None) == (revision is None):
        raise UserError("Say what you judged: --head, from `card diff`, or for a gated card --revision.")
    notes = notes and text_of(notes)
    if revision is not None:
        return client.gates.approve(card_id, revision, approved=approved, notes=notes)
    change = client.changes.get(card_id)
    if change is None or change.head is None:
        raise UserError(f"{card_id} has no change to approve.")
    if head is None or len(head) < _SHORTEST_HEAD or not change.head.startswith(head):
        raise UserError(f"The head of {card_id} is {change.head}. Read `wakeboard card diff {card_id}` again.")
    return client.changes.approve(card_id, change.head, approved=approved, notes=notes)
