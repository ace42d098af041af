"""Reviewers' sessions: what their end means, and ending those that are no longer wanted."""

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.cards import retrying
from wakeboard.models.cards.changes import save_card
from wakeboard.models.gates.blocking import park_in_review
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.card import Card, ParkReason
from wakeboard.models.records.session import SessionCause
from wakeboard.models.sessions import ending
from wakeboard.models.stages.independence import panel_of
from wakeboard.models.stages.state import gate_of, gating_of, update_gating
from wakeboard.models.unit_of_work import UnitOfWork


def note_review_ended(uow: UnitOfWork, ended: follow_ups.SessionEnded) -> None:
    session = ended.session
    if session.cause is not SessionCause.REVIEW:
        return
    open_reviews = dict(gating_of(uow, session.lock_id).open_reviews)
    open_review = open_reviews.pop(session.agent)
    update_gating(uow, session.lock_id, open_reviews=open_reviews)
    sweep_by(uow, session.lock_id, uow.now)  # The reviewer is free for its next card.
    if open_review.card_id is None:
        return
    card = uow.require(CARD(open_review.card_id))
    if gate_of(card).verdict_of(session.agent) is None and session.agent in panel_of(uow, card):
        outcome = retrying.another_try(uow, card, ended)
        if isinstance(outcome, Card):  # It stays in review, and the sweep wakes this reviewer again.
            save_card(uow, card, replace(outcome, wake_reason=None))
            return
        cause = f"{session.agent}'s review, session {session.id}, ended ({session.stop_reason}) with no verdict."
        kind = ParkReason.NO_REVIEW if outcome is ParkReason.RUN_ENDED else outcome
        park_in_review(uow, card, cause + retrying.explained(outcome), kind)


def dismiss_reviewers(uow: UnitOfWork, left: follow_ups.CardLeftReview) -> None:
    """Stop the card's reviewers, except for the session that moved it out of review."""
    card = left.card
    open_reviews = gating_of(uow, card.board_id).open_reviews
    dismissed = {name: replace(each, card_id=None) for name, each in open_reviews.items() if each.card_id == card.id}
    update_gating(uow, card.board_id, open_reviews=open_reviews | dismissed)
    queries = [SESSION(each.session_id) for each in dismissed.values() if each.session_id != uow.caller.root_id]
    uow.expect(queries)
    for query in queries:
        ending.cancel_with_descendants(uow, uow.require(query), "review_over")
