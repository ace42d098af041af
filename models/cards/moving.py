"""The guarded update: claiming, finishing, blocking and releasing a card."""

from msgspec.structs import replace

from wakeboard.models.cards import checks, hand_ins, wake_limit
from wakeboard.models.cards.changes import save_card, with_run
from wakeboard.models.cards.unread_replies import refuse_if_unread
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.event import EventKind
from wakeboard.models.refusals import AlreadyWorking, MissingAssignee, Refusal
from wakeboard.models.unit_of_work import UnitOfWork

TODO, DOING, BLOCKED, DONE = CardStatus


def move(uow: UnitOfWork, before: Card, status: CardStatus, note: str | None) -> Card | Refusal:
    caller = uow.caller
    checks.require_open(before)
    if before.status is DOING and not _may_move_held(uow, before, status):
        raise checks.already_claimed(before)
    if status is DONE and (unread := refuse_if_unread(uow, before)):
        return unread
    card = checks.with_note(before, note)
    if status is before.status and not (status is DOING and caller.session_id and _is_unattended(before)):
        return save_card(uow, before, card)
    if status is DOING:
        try:
            card = claimed(uow, card)
        except AlreadyWorking as refusal:
            return defer_claim(uow, before, refusal)
    elif status is BLOCKED:
        card = blocked(uow, card)
    else:
        checks.require_unblocked(card)
        if status is DONE:
            checks.require_note(card)
            if before.status is not DOING and before.assignee == caller.agent:
                hand_ins.require_no_other_branch(uow, card)
        card = replace(wake_limit.revive(uow, card) if status is TODO else card, status=status)
    if caller.is_key:
        card = wake_limit.refill(card)
    return save_card(uow, before, card, kind=EventKind.SESSION_CHANGED, session_id=caller.session_id)


def claimed(uow: UnitOfWork, card: Card) -> Card:
    """The card as the caller's claim would leave it. A key claims for the card's assignee."""
    caller = uow.caller
    agent = caller.agent or card.assignee
    if agent is None:
        raise MissingAssignee("A key claims a card for its assignee, and this one has none. Assign it first.")
    if card.assignee not in (None, agent):
        raise checks.already_claimed(card)
    checks.require_unblocked(card)
    checks.require_free_hands(uow, card, agent)
    hand_ins.require_no_other_branch(uow, card)
    card = replace(wake_limit.pay_for_claim(uow, card), status=DOING, assignee=agent, claim_deferred=False)
    if caller.session_id is None:
        return handed_to_key(card)
    session = uow.require(SESSION(caller.session_id))
    if session.card_id is None:
        uow.put(replace(session, card_id=card.id))  # From now on its usage shows on the card.
    elif card.id != session.present_card_id and not card.schedule_id:  # A standing card is held beside the real one.
        uow.put(replace(session, later_card_id=card.id))
    return replace(with_run(uow, card, session.id), session_id=session.id)


def handed_to_key(card: Card) -> Card:
    """When a key puts a card in doing, a run under way still answers for it, and one that has not begun is dropped."""
    running = card.session_id and card.runs[card.session_id].started
    return card if running else replace(card, session_id=None)


def blocked(uow: UnitOfWork, card: Card) -> Card:
    """With open blockers it waits on them. With none it is parked."""
    because = None if card.blocked_by else f"{uow.caller.name} blocked it. It needs the board's owner or a person."
    return replace(card, status=BLOCKED, parked_because=card.parked_because or because)


def defer_claim(uow: UnitOfWork, card: Card, refusal: Refusal) -> Refusal:
    """The card's own session was turned away, so its end should lead to a fresh wake, not to parking."""
    if card.session_id and card.session_id == uow.caller.session_id:
        save_card(uow, card, replace(card, claim_deferred=True))
    return refusal


def _is_unattended(card: Card) -> bool:
    """Work that has been submitted for review needs no session."""
    return card.in_flight and not card.session_id


def _may_move_held(uow: UnitOfWork, card: Card, status: CardStatus) -> bool:
    caller = uow.caller
    if caller.is_key or (status in (TODO, BLOCKED) and checks.is_owner(uow, card)):
        return True
    return card.assignee in (None, caller.agent) and card.session_id in (None, caller.session_id)
