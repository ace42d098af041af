"""The cards that need a person, and the paused boards that hold cards back."""

from collections.abc import Iterator, Sequence

from wakeboard.models.cards.waiting import WaitReason, own_waiting
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.needs_you import lookups, parked
from wakeboard.models.needs_you.agents import live_sessions
from wakeboard.models.needs_you.items import Need, NeedAction, NeedKind, card_need, need_id
from wakeboard.models.records.board import Board
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.gate import Stage
from wakeboard.models.stages import clauses
from wakeboard.models.stages.state import gate_of, gating_of
from wakeboard.models.unit_of_work import UnitOfWork


def card_needs(uow: UnitOfWork, organization_id: str, boards: Sequence[Board]) -> Iterator[Need]:
    for_reviews = [lookups.IN_REVIEW(board.id) for board in boards if board.gating and board.gating.counts.in_review]
    for_blockers = [
        (lookups.AWAITED_FROM_BLOCKED if blocked < unassigned else lookups.AWAITED_FROM_UNASSIGNED)(board.id)
        for board in boards
        if (blocked := board.counts.blocked) and (unassigned := board.counts.unassigned)
    ]
    uow.expect([*for_reviews, *for_blockers])
    cards = uow.find(
        lookups.STOPPED_CARDS(organization_id),
        lambda card: card.organization_id == organization_id and card.status is not CardStatus.DONE,
    )
    uow.expect(query for card in cards if card.parked for query in parked.queries_for(uow, card))
    awaited = {
        blocker_id
        for card in cards
        if card.assignee and card.status is CardStatus.BLOCKED
        for blocker_id in card.blocked_by
    }
    running = {session.id for session in live_sessions(uow, organization_id)}
    for card in cards:
        if need := _need_of(uow, card, is_awaited=card.id in awaited, is_draft=card.created_by_id in running):
            yield need


def _need_of(uow: UnitOfWork, card: Card, *, is_awaited: bool, is_draft: bool) -> Need | None:
    """`is_draft` says that the run which created the card goes on, and so may yet plan or assign it."""
    if card.parked:
        return parked.need_of(uow, card)
    waiting = own_waiting(card)
    if waiting is None:
        return None
    match waiting.reason:
        case WaitReason.NO_SESSION:
            message = f"{waiting.message} Release it, so that its agent is started on it or on its next card."
            return card_need(card, NeedKind.NO_SESSION, message, NeedAction.RELEASE, NeedAction.CANCEL)
        case WaitReason.APPROVAL if card.handed_in:
            return card_need(card, NeedKind.APPROVAL, waiting.message, NeedAction.APPROVE_CHANGE, NeedAction.REPLY)
        case WaitReason.APPROVAL:
            message = f"Revision {gate_of(card).revision} has passed its review, and waits for a person's approval."
            return card_need(card, NeedKind.APPROVAL, message, NeedAction.APPROVE, NeedAction.REPLY)
        case WaitReason.CHECK:
            return None if _may_still_be_checked(uow, card) else _unchecked(card)
        case WaitReason.PLAN if (card.assignee or card.deleted_assignee or is_awaited) and not is_draft:
            return card_need(card, NeedKind.PLAN, waiting.message, NeedAction.PLAN, NeedAction.CANCEL)
        case WaitReason.UNASSIGNED | WaitReason.BLOCKERS if card.assignee is None:
            return _unassigned(card, is_awaited and not is_draft)
    return None


def _unassigned(card: Card, is_awaited: bool) -> Need | None:
    """A card that nobody was given, and that nobody waits for, is only a note for later."""
    if card.deleted_assignee:
        message = f"Its assignee, {card.deleted_assignee}, was deleted. Assign it again."
    elif is_awaited:
        message = "Nobody is assigned to it, and a card that has an assignee waits on it."
    else:
        return None
    return card_need(card, NeedKind.UNASSIGNED, message, NeedAction.ASSIGN, NeedAction.CANCEL)


def _may_still_be_checked(uow: UnitOfWork, card: Card) -> bool:
    """A reviewer can record the check after its verdict, and a worker before it ends the card's own session."""
    open_reviews = gating_of(uow, card.board_id).open_reviews.values()
    return bool(card.runs) or any(review.card_id == card.id for review in open_reviews)


def _unchecked(card: Card) -> Need:
    gate = gate_of(card)
    message = (
        f"The reviewers have passed revision {gate.revision} and recorded no check, and no agent will be woken for it."
        f" {clauses.explained([gate.check])}"
    )
    return card_need(card, NeedKind.CHECK, message, NeedAction.RECORD_CHECK, NeedAction.REPLY, NeedAction.CANCEL)


def paused_boards(uow: UnitOfWork, boards: Sequence[Board]) -> Iterator[Need]:
    paused = [board for board in boards if board.paused]
    uow.expect(lookups.A_READY_CARD(board.id) for board in paused)
    for board in paused:
        if _has_work_due(uow, board):
            owner = uow.require(AGENT(board.owner_id)).name
            yield Need(
                id=need_id(NeedKind.PAUSED, board.id),
                kind=NeedKind.PAUSED,
                title=f"The board of {owner}",
                message="It is paused, and has work that is due. Nothing starts until it is resumed.",
                actions=(NeedAction.RESUME_BOARD,),
                board_id=board.id,
                agent=owner,
            )


def _has_work_due(uow: UnitOfWork, board: Board) -> bool:
    def is_due(card: Card) -> bool:
        awaits_reviewer = card.stage is Stage.IN_REVIEW and gate_of(card).awaits_verdict
        return card.board_id == board.id and (card.ready or awaits_reviewer)

    return bool(uow.find(lookups.A_READY_CARD(board.id), is_due))
