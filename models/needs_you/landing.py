"""The landing queues that need a person: those that are held, and those that no worker runs."""

from collections.abc import Iterator

from wakeboard.models.landing.queues import blank_queue
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.named_queries.landing import QUEUE
from wakeboard.models.needs_you.items import Need, NeedAction, NeedKind, need_id
from wakeboard.models.needs_you.lookups import HANDED_IN_CARDS
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.change import ChangeState
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.landing import Hold, LandingQueue
from wakeboard.models.unit_of_work import UnitOfWork


def queue_needs(uow: UnitOfWork, organization_id: str) -> Iterator[Need]:
    """A queue in which no card waits holds nothing back."""
    cards = uow.find(HANDED_IN_CARDS(organization_id), lambda card: card.organization_id == organization_id)
    longest_waiting: dict[str, Card] = {}
    for card in sorted(cards, key=lambda card: (card.updated_at, card.id)):
        if card.change and card.change.queue and card.change.state in (ChangeState.QUEUED, ChangeState.CHECKING):
            longest_waiting.setdefault(card.change.queue, card)
    blanks = [blank_queue(organization_id, name) for name in longest_waiting]
    uow.expect(QUEUE(blank.id) for blank in blanks)
    for blank in blanks:
        queue, card = uow.get(QUEUE(blank.id)) or blank, longest_waiting[blank.name]
        if queue.held:
            yield _held(uow, queue, queue.held, card)
        elif not queue.is_claimed(uow.now) and card.updated_at + uow.tuning.patience <= uow.now:
            yield _not_run(queue, card)


def _held(uow: UnitOfWork, queue: LandingQueue, hold: Hold, waiting: Card) -> Need:
    mending = uow.get(CARD(queue.mending_card_id)) if queue.mending_card_id else None
    if mending and mending.status is CardStatus.DONE:
        mending = None
    actions: tuple[NeedAction, ...] = (NeedAction.MEND_LANDING,)
    if mending and mending.stage is Stage.BACKLOG:
        actions = (NeedAction.PLAN, *actions)
    elif mending and mending.assignee is None and mending.status is CardStatus.TODO:
        actions = (NeedAction.ASSIGN, *actions)
    return Need(
        id=need_id(NeedKind.LANDING_HELD, queue.id, hold.reason, hold.since.timestamp()),
        kind=NeedKind.LANDING_HELD,
        title=f"The landing queue {queue.name}",
        message=hold.message,
        actions=actions,
        since=hold.since,
        board_id=(mending or waiting).board_id,
        card_id=mending.id if mending else None,
    )


def _not_run(queue: LandingQueue, card: Card) -> Need:
    return Need(
        id=need_id(NeedKind.NO_WORKER, queue.id, card.id),
        kind=NeedKind.NO_WORKER,
        title=f"The landing queue {queue.name}",
        message="Cards wait to land, and no worker runs the queue. Start one whose team file has this repository.",
        actions=(NeedAction.START_WORKER,),
        since=card.updated_at,
        board_id=card.board_id,
        card_id=card.id,
    )
