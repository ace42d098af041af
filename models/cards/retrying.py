"""Whether a card runs again by itself after a failed run, and the limits that keep that from being a loop."""

from datetime import datetime

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.named_queries.agents import AGENT
from wakeboard.models.records.card import Card, ParkReason
from wakeboard.models.records.recovery import PATIENCE, WORKER_STOPPED, Cooldown, Failure, Recovery, failure_of
from wakeboard.models.records.session import Session, SessionStatus, WakeReason
from wakeboard.models.unit_of_work import UnitOfWork

# Past this many, a clean stop uses a retry too. A worker may be stopping in a loop, and a run can name any stop reason.
MOST_FREE_RESTARTS = 20


def another_try(uow: UnitOfWork, card: Card, ended: follow_ups.SessionEnded) -> Card | ParkReason:
    """The card with its next try noted on it, or why it gets none. Its status is the caller's to settle."""
    session, cooldown = ended
    failure = failure_of(session.stop_reason or "") if session.status is SessionStatus.FAILED else Failure.OTHER
    if failure is Failure.INTERRUPTED:
        return _retried(uow, card, session, cooldown)
    if cooldown is None:
        return ParkReason.RUN_ENDED
    if is_out_of_patience(uow, card, cooldown):
        return ParkReason.COOLDOWN_LIMIT
    recovery = replace(card.recovery or Recovery(), cooling_since=_cooling_since(card, cooldown), failed_at=uow.now)
    return replace(card, recovery=recovery, wake_reason=WakeReason.COOLDOWN)


def before_wake(card: Card, cooldown: Cooldown | None) -> Card:
    """A wake that no failure caused has all its retries. One that probes a cooldown remembers how long it waited."""
    if card.recovery and not card.awaits_another_try:
        card = replace(card, recovery=None)
    if cooldown is None or not cooldown.is_active:
        return card
    return replace(card, recovery=replace(card.recovery or Recovery(), cooling_since=_cooling_since(card, cooldown)))


def is_out_of_patience(uow: UnitOfWork, card: Card, cooldown: Cooldown) -> bool:
    return _cooling_since(card, cooldown) + PATIENCE <= uow.now


def last_failure(card: Card) -> float:
    """A sort key that puts the cards which have not failed first, so that each probe is on a different card."""
    return card.recovery.failed_at.timestamp() if card.recovery and card.recovery.failed_at else 0


def explained(reason: ParkReason) -> str:
    """A sentence to add to the comment on a card that gets no other try, with a space before it."""
    if reason is ParkReason.COOLDOWN_LIMIT:
        return f" It has met nothing but cooldowns for {PATIENCE.days} days."
    return " It has used all its retries." if reason is ParkReason.RETRIES_USED else ""


def _cooling_since(card: Card, cooldown: Cooldown) -> datetime:
    return (card.recovery and card.recovery.cooling_since) or max(cooldown.since, card.updated_at)


def _retried(uow: UnitOfWork, card: Card, session: Session, cooldown: Cooldown | None) -> Card | ParkReason:
    allowed = uow.require(AGENT(session.agent_id)).retries
    if not allowed:
        return ParkReason.RUN_ENDED
    recovery = card.recovery or Recovery()
    card = replace(card, wake_reason=WakeReason.RETRY)
    if session.stop_reason == WORKER_STOPPED and recovery.free_restarts < MOST_FREE_RESTARTS:
        return replace(card, recovery=replace(recovery, free_restarts=recovery.free_restarts + 1))
    used = recovery.retries_used.get(session.agent_id, 0) + 1
    if used > allowed:
        return ParkReason.RETRIES_USED
    recovery = replace(recovery, retries_used=recovery.retries_used | {session.agent_id: used}, failed_at=uow.now)
    if cooldown:  # That is its back-off.
        return replace(card, recovery=recovery)
    return replace(card, recovery=replace(recovery, cooling_since=None), retry_at=uow.now + uow.tuning.backoff(used))
