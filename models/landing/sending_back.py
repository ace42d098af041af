"""Returning handed-in work to its agent, and the limits that keep that from being a loop."""

from collections.abc import Sequence

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.cards.changes import park, save_card
from wakeboard.models.cards.hand_ins import change_of, with_change, withdrawn
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.gates.blocking import block
from wakeboard.models.gates.planning import back_in_line
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card, ParkReason
from wakeboard.models.records.change import SendBack, SendBackCause
from wakeboard.models.records.gate import Stop
from wakeboard.models.records.session import WakeReason
from wakeboard.models.stages.state import gate_of, policy_of, with_gate
from wakeboard.models.unit_of_work import UnitOfWork

MOST_CONFLICTS = 10
_PATHS_IN_COMMENT = 20

EXPLANATIONS = {
    SendBackCause.CONFLICT: "It conflicts with work that has landed since it began.",
    SendBackCause.CHECK: "The check fails with its change.",
    SendBackCause.COMMIT: "Its work could not be committed.",
    SendBackCause.SCOPE: "It changes files outside its scope.",
    SendBackCause.MISSING: "The landing queue cannot find the commit that was handed in.",
    SendBackCause.REQUEST: "A person has asked for changes.",
}


def send_back(uow: UnitOfWork, card: Card, cause: SendBackCause, paths: tuple[str, ...] = ()) -> Card:
    """`card` may carry changes of its own."""
    before = uow.require(CARD(card.id))
    card = with_change(withdrawn(card), sent_back=SendBack(cause, paths))
    add_comment(uow, before, _comment(card, cause, paths))
    if cause is SendBackCause.CONFLICT:
        # A conflict is no fault of its agent's, so it has a limit of its own and the next wake is free.
        card = replace(with_change(card, conflicts=change_of(card).conflicts + 1), wakes_spent=card.wakes_spent - 1)
        if change_of(card).conflicts % MOST_CONFLICTS == 0:
            because = f"It has met {change_of(card).conflicts} conflicts without landing. Parked for the board's owner."
            return park(uow, card, ParkReason.CONFLICTS, because)
    elif card.gate:
        card = with_gate(card, retries=gate_of(card).retries + 1)
        if gate_of(card).retries > policy_of(uow, card).retry_ceiling:
            return block(uow, card, Stop.RETRY_CEILING)
    card = replace(back_in_line(card), wake_reason=WakeReason.SENT_BACK)
    return save_card(uow, before, card, reason="sent_back", by=SYSTEM)


def withdraw(card: Card) -> Card | None:
    """For a person who wants more of a card: the card with its hand-in taken back, to be put in todo and saved.

    None if it is reserved, and so may be on the branch already. `follow_ups.CardLanded` says when it can be reopened.
    """
    if card.change is None or not card.handed_in:
        return card
    return None if card.change.reserved else with_change(withdrawn(card), sent_back=SendBack(SendBackCause.REQUEST))


def listed(paths: Sequence[str]) -> str:
    more = f" and {len(paths) - _PATHS_IN_COMMENT} more" if len(paths) > _PATHS_IN_COMMENT else ""
    return ", ".join(map(text.quoted, paths[:_PATHS_IN_COMMENT])) + more


def _comment(card: Card, cause: SendBackCause, paths: Sequence[str]) -> str:
    change = change_of(card)
    parts = ["Sent back.", EXPLANATIONS[cause], change.problem]
    parts += [f"The files: {listed(paths)}."] if paths else []
    parts += [f"Not committed: {listed(change.left_out)}."] if change.left_out else []
    return " ".join(filter(None, parts))[: text.PROSE]
