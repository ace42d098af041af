"""An agent's question for a person. It parks the card, and a reply is the answer."""

from collections.abc import Sequence

from msgspec.structs import replace

from wakeboard.models import text
from wakeboard.models.cards import checks
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.unread_replies import refuse_if_unread
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.records.card import Card, CardStatus, ParkReason
from wakeboard.models.records.reply import PersonQuestion
from wakeboard.models.refusals import NotAllowed, Refusal
from wakeboard.models.stages.state import with_gate
from wakeboard.models.unit_of_work import UnitOfWork

LONGEST_QUESTION = 4_000
MOST_OPTIONS = 10


def clean_options(options: Sequence[str]) -> tuple[str, ...]:
    text.check_count("options", options, MOST_OPTIONS)
    for option in options:
        text.check_filled("options", option, text.TITLE)
    return tuple(dict.fromkeys(options))


def ask(uow: UnitOfWork, before: Card, question: str, options: tuple[str, ...]) -> Card | Refusal:
    """A key asks for the card's assignee."""
    caller = uow.caller
    checks.require_open(before)
    if caller.session_id and not (caller.agent == before.assignee and before.session_id in (None, caller.session_id)):
        raise NotAllowed("Only the run that has the card can ask a person about it. Comment on it instead.")
    if before.is_submitted:
        raise NotAllowed(f"{before.id} has been submitted, and is out of its worker's hands. Comment on it instead.")
    # It may well hold the answer, and would otherwise pass for one.
    if unread := refuse_if_unread(uow, before):
        return unread

    listed = "".join(f"\n- {option}" for option in options)
    comment = add_comment(uow, before, f"{question}\n{listed}" if options else question, caller, reason="question")
    card = replace(
        before,
        status=CardStatus.BLOCKED,
        parked_because=f"{caller.name} asks: {question}",
        park_reason=ParkReason.QUESTION,
        retry_at=None,
        question=PersonQuestion(
            text=question, options=options, asked_at=uow.now, comment_id=comment.id, session_id=caller.session_id
        ),
    )
    if card.gate and not card.gate.blocked_reason:
        card = with_gate(card, blocked_reason="It waits for a person's answer.")
    return save_card(uow, before, card, reason="asked", session_id=caller.session_id)
