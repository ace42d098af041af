"""A hand-in's way through the queue: approved, checked, reserved and landed.

Reserving is what makes a landing happen exactly once. It comes before the branch moves, and nothing but the queue can
take the card out afterwards. So a gateway that takes over need only look whether a reserved commit is on the branch.
"""

from collections.abc import Sequence

from wakeboard.models import follow_ups, text
from wakeboard.models.cards.changes import park, save_card
from wakeboard.models.cards.checks import unknown_card
from wakeboard.models.cards.hand_ins import change_of, finished, with_change, withdrawn
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.landing import queues
from wakeboard.models.landing.inputs import Bounded, HandIn
from wakeboard.models.landing.sending_back import send_back
from wakeboard.models.landing.texts import with_check
from wakeboard.models.named_queries.cards import CARD, DEPENDENTS
from wakeboard.models.records.caller import SYSTEM, Scope
from wakeboard.models.records.card import Card, ParkReason
from wakeboard.models.records.change import ChangeState, SendBackCause
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.landing import LandingQueue
from wakeboard.models.refusals import NotAllowed, StaleChange
from wakeboard.models.unit_of_work import UnitOfWork

_IN_LINE = (ChangeState.QUEUED, ChangeState.CHECKING)
_MOST_RESERVATIONS = 100


def approve(uow: UnitOfWork, before: Card, head: str, approved: bool, notes: str | None) -> Card:
    caller, change = uow.caller, before.change
    if not (caller.is_person or caller.has(Scope.ADMIN)):
        raise NotAllowed("Only a person's key or an admin key can approve a change.")
    if change is None or change.state is not ChangeState.APPROVAL:
        raise StaleChange(f"{before.id} does not wait for approval. There is nothing to do.")
    if head != change.head:
        raise StaleChange(f"The head that waits for approval is {change.head}. Read the diff again.")
    summary = f"Commit {head} is {'approved' if approved else 'rejected'}."
    add_comment(uow, before, summary if text.is_blank(notes) else f"{summary}\n\n{notes}"[: text.PROSE], caller)
    if not approved:
        because = f"{caller.name} rejected its change. Parked for the board's owner."
        return park(uow, withdrawn(before), ParkReason.REJECTED, because, reason="rejected")
    card = with_change(before, state=ChangeState.QUEUED, approved_by=caller.name)
    return save_card(uow, before, card, reason="approved")


def ask_approval(uow: UnitOfWork, queue: LandingQueue, hand_in: HandIn) -> None:
    (before,) = _in_line(uow, queue, [hand_in])
    if change_of(before).approved_by is None:
        card = with_change(before, state=ChangeState.APPROVAL, needs_approval=True, reserved_as=())
        _save(uow, card, "needs_approval")


def begin_check(uow: UnitOfWork, queue: LandingQueue, hand_ins: Sequence[HandIn]) -> None:
    """Those that were marked by an earlier call, or by a gateway that has died, are queued again."""
    marked = {card.id for card in _in_line(uow, queue, hand_ins)}
    for card in queues.cards_in(uow, queue):
        change = change_of(card)
        state = ChangeState.CHECKING if card.id in marked or change.reserved else ChangeState.QUEUED
        if change.state in _IN_LINE and change.state is not state:
            _save(uow, with_change(card, state=state), state.lower())


def reserve(uow: UnitOfWork, queue: LandingQueue, hand_ins: Sequence[HandIn], output: Bounded | None) -> None:
    """All or none, since each commit holds the work of those before it. `output` is that of the check that passed."""
    for card, hand_in in zip(_in_line(uow, queue, hand_ins), hand_ins, strict=True):
        commits = tuple(dict.fromkeys((*change_of(card).reserved_as, hand_in.commit)))[-_MOST_RESERVATIONS:]
        card = with_change(card, state=ChangeState.CHECKING, reserved_as=commits)
        _save(uow, with_check(uow, card, True, output) if output else card, "reserved")


def release(uow: UnitOfWork, queue: LandingQueue) -> None:
    """The gateway knows that none of the cards it was checking or had reserved is on the branch."""
    for card in queues.cards_in(uow, queue):
        if change_of(card).state is ChangeState.CHECKING:
            _save(uow, with_change(card, state=ChangeState.QUEUED, reserved_as=()), "queued")


def land(uow: UnitOfWork, queue: LandingQueue, hand_ins: Sequence[HandIn]) -> None:
    """It needs no turn, since it only records what has happened. A repeat changes nothing."""
    cards = _cards(uow, queue, hand_ins)
    uow.expect(DEPENDENTS(card.id) for card in cards)
    for hand_in in hand_ins:
        before = uow.require(CARD(hand_in.card_id))
        change = change_of(before)
        if change.head == hand_in.head and hand_in.commit in change.reserved_as:
            _finish(uow, before, hand_in)
            queue = queues.resume(uow, queue)
        elif (change.landed_head, change.landed_as) != (hand_in.head, hand_in.commit):
            raise StaleChange(f"{before.id} is not reserved as {hand_in.commit}. Read the queue again.")


def refuse(
    uow: UnitOfWork,
    queue: LandingQueue,
    hand_in: HandIn,
    cause: SendBackCause,
    paths: tuple[str, ...],
    output: Bounded,
) -> None:
    (card,) = _in_line(uow, queue, [hand_in])
    send_back(uow, with_check(uow, card, False, output) if cause is SendBackCause.CHECK else card, cause, paths)


def _finish(uow: UnitOfWork, before: Card, hand_in: HandIn) -> None:
    card = with_change(
        finished(before), state=ChangeState.LANDED, landed_head=hand_in.head, landed_as=hand_in.commit, conflicts=0
    )
    uow.follow_up(follow_ups.CardLanded(save_card(uow, before, card, reason="landed", by=SYSTEM)))


def _save(uow: UnitOfWork, card: Card, reason: str) -> None:
    save_card(uow, uow.require(CARD(card.id)), card, kind=EventKind.EDITED, reason=reason, by=SYSTEM)


def _cards(uow: UnitOfWork, queue: LandingQueue, hand_ins: Sequence[HandIn]) -> list[Card]:
    uow.expect(CARD(each.card_id) for each in hand_ins)
    cards = []
    for each in hand_ins:
        card = uow.get(CARD(each.card_id))
        if card is None or card.organization_id != queue.organization_id:
            raise unknown_card(each.card_id)
        if card.change is None or card.change.queue != queue.name:
            raise StaleChange(f"{card.id} is no card of this queue. Read the queue again.")
        cards.append(card)
    uow.hold(card.board_id for card in cards)
    return cards


def _in_line(uow: UnitOfWork, queue: LandingQueue, hand_ins: Sequence[HandIn]) -> list[Card]:
    cards = _cards(uow, queue, hand_ins)
    for card, hand_in in zip(cards, hand_ins, strict=True):
        if change_of(card).state not in _IN_LINE or change_of(card).head != hand_in.head:
            raise StaleChange(f"{card.id} is not in the queue with the head {hand_in.head}. Read the queue again.")
    return cards
