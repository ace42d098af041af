"""Each change to a card is stored together with the note that it was made, so repeating a write does nothing."""

from collections.abc import Mapping
from datetime import datetime

from msgspec.structs import replace

from wakeboard.models import duties, text
from wakeboard.models.cards import creating
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.feed import topics
from wakeboard.models.ids import derived_id, new_id
from wakeboard.models.named_queries.syncs import CARD_FOR_SOURCE, SYNC
from wakeboard.models.records.card import Card, CardStatus
from wakeboard.models.records.source import Source
from wakeboard.models.records.sync import Sync, SyncProblem
from wakeboard.models.refusals import InvalidInput
from wakeboard.models.replies.sending import send_reply
from wakeboard.models.unit_of_work import UnitOfWork

MOST_SEEN = 5_000
_WORK = "running this sync"


def _sync_named(uow: UnitOfWork, name: str) -> Sync:
    organization_id = uow.caller.organization_id
    sync_id = derived_id("syn", organization_id, name)
    return uow.get(SYNC(sync_id)) or Sync(id=sync_id, organization_id=organization_id, name=name)


def claim(uow: UnitOfWork, name: str, holder: str) -> None:
    uow.put(duties.claimed(uow, _sync_named(uow, name), holder, _WORK))


def renew(
    uow: UnitOfWork, name: str, holder: str, problems: Mapping[str, str] | None = None, release: bool = False
) -> None:
    """`problems` has a message for each key, and replaces those that were stored."""
    sync = duties.renewed(uow, _sync_named(uow, name), holder, _WORK)
    if problems is not None:
        since = {problem.key: problem.since for problem in sync.problems}
        listed = tuple(SyncProblem(key, message, since.get(key, uow.now)) for key, message in problems.items())
        if listed != sync.problems:
            sync = replace(sync, problems=listed)
            uow.signal(topics.needs_of(sync.organization_id))
    uow.put(duties.released(sync) if release else sync)


def card_for(uow: UnitOfWork, key: str) -> Card | None:
    """With its board locked."""
    organization_id = uow.caller.organization_id

    def matches(card: Card) -> bool:
        return card.source is not None and card.source.key == key and card.organization_id == organization_id

    cards = uow.find(CARD_FOR_SOURCE(organization_id, key), matches)
    uow.hold(card.board_id for card in cards)
    return cards[0] if cards else None


def create_card(uow: UnitOfWork, board_id: str, source: Source, draft: creating.Draft) -> Card:
    """The organization's lock is held, so two writes cannot both find that the key has no card."""
    if existing := card_for(uow, source.key):
        return existing
    uow.hold([board_id])
    return uow.put(replace(creating.create(uow, board_id, new_id("crd"), draft), source=source))


def pass_on(
    uow: UnitOfWork, card: Card, sync: str, seen: Mapping[str, str], message: str | None, is_reply: bool
) -> None:
    """The message is added only if `seen` has something new."""
    assert card.source
    merged = {**card.source.seen, **seen}
    text.check_count("seen", list(merged), MOST_SEEN)
    is_news = merged != card.source.seen
    card = uow.put(replace(card, source=replace(card.source, sync=sync, seen=merged)))
    if message is not None and is_news:
        if is_reply:
            send_reply(uow, card, message)
        else:
            add_comment(uow, card, message, uow.caller)


def mark_reported(uow: UnitOfWork, card: Card, completed_at: datetime) -> None:
    """A card that has been reopened since has, or will have, another result."""
    if card.source and card.status is CardStatus.DONE and card.completed_at == completed_at:
        uow.put(replace(card, source=replace(card.source, reported=True)))


def require_card(uow: UnitOfWork, key: str) -> Card:
    if card := card_for(uow, key):
        return card
    raise InvalidInput(f"No card has the source {text.quoted(key)}. Call createSyncedCard first.", "key")
