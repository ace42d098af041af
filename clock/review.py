"""Lets submitted cards into review as there is room, and wakes their reviewers."""

from wakeboard.models.agents.budgets import over_budget
from wakeboard.models.cards.changes import save_card
from wakeboard.models.cards.retrying import last_failure
from wakeboard.models.gates import messages
from wakeboard.models.gates.blocking import park_in_review
from wakeboard.models.gates.reviewing import advance
from wakeboard.models.gates.submitting import in_review
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.gates import SUBMITTED
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.agent import Agent
from wakeboard.models.records.card import Card
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.gate_policy import OpenReview
from wakeboard.models.records.session import SessionCause, SessionStatus
from wakeboard.models.sessions.lifecycle import queue_session, tell_board
from wakeboard.models.stages import independence
from wakeboard.models.stages.clauses import is_late
from wakeboard.models.stages.state import gate_of, gating_of, update_gating
from wakeboard.models.unit_of_work import UnitOfWork


def run_reviews(uow: UnitOfWork, board_id: str) -> None:
    counts = gating_of(uow, board_id).counts
    if not (counts.in_review or counts.awaiting_room):
        return
    found = uow.find(
        SUBMITTED(board_id), lambda card: card.board_id == board_id and card.gate and card.gate.submitted_at
    )
    found.sort(
        key=lambda card: (gate_of(card).awaits_room, last_failure(card), gate_of(card).submitted_at, card.number)
    )
    uow.expect(query for card in found for query in independence.queries_for(uow, card))
    for each in found:
        card = uow.require(CARD(each.id))
        if card.handed_in or is_late(gate_of(card), uow.now):
            continue
        if gate_of(card).awaits_room and gating_of(uow, board_id).has_room_in_review:
            card = save_card(uow, card, in_review(uow, card), kind=EventKind.GATE_ATTEMPTED, reason="admitted")
        if card.stage is not Stage.IN_REVIEW or (card.change and card.change.running):  # Reviewers judge a commit.
            continue
        panel = independence.panel_of(uow, card)
        card = advance(uow, card, panel)
        if card.stage is Stage.IN_REVIEW and not card.handed_in and not uow.board(board_id).starts_nothing:
            _call_reviewers(uow, card, panel)


def _call_reviewers(uow: UnitOfWork, card: Card, panel: dict[str, Agent]) -> None:
    owing = [agent for name, agent in panel.items() if gate_of(card).verdict_of(name) is None]
    for agent in owing:
        if obstacle := _obstacle(uow, card, agent):
            park_in_review(uow, card, f"Its reviewer cannot start. {obstacle}")
            return
    for agent in owing:
        must_wait = card.retry_at or uow.board(card.board_id).holds_back(agent.name)
        if not must_wait and agent.name not in gating_of(uow, card.board_id).open_reviews:
            _wake(uow, card, agent)


def _obstacle(uow: UnitOfWork, card: Card, agent: Agent) -> str | None:
    if agent.seat_id != card.board_id:
        return f"{agent.name} is not seated on this board."
    refusal = over_budget(uow, agent)
    if refusal is None:
        return None
    open_review = gating_of(uow, card.board_id).open_reviews.get(agent.name)
    under_way = open_review and uow.require(SESSION(open_review.session_id)).status is SessionStatus.RUNNING
    return None if under_way else refusal.message


def _wake(uow: UnitOfWork, card: Card, agent: Agent) -> None:
    session = queue_session(
        uow,
        agent,
        SessionCause.REVIEW,
        messages.to_reviewer(card),
        card_id=card.id,
        metadata={
            "board": {"card_id": card.id, "board_id": card.board_id},
            "review": {"revision": gate_of(card).revision},
        },
    )
    open_reviews = gating_of(uow, card.board_id).open_reviews
    update_gating(uow, card.board_id, open_reviews={**open_reviews, agent.name: OpenReview(session.id, card.id)})
    tell_board(uow, session, "queued", None)
