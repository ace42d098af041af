"""What follows from any change to a card, whichever rule made it. Rules decide a change and hand it to `save_card`."""

from typing import Any

from msgspec.structs import replace

from wakeboard.models import follow_ups
from wakeboard.models.boards.archived import bring_back_paused
from wakeboard.models.boards.digests import note_unreported
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.cards import hand_ins
from wakeboard.models.cards.displacing import stop_displaced_runs
from wakeboard.models.cards.waiting import is_in_flight, is_ready, own_waiting
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.events.recording import differences, record
from wakeboard.models.feed import topics
from wakeboard.models.named_queries.cards import CARD, DEPENDENTS
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.board import Counts
from wakeboard.models.records.caller import SYSTEM, Caller
from wakeboard.models.records.card import TRACKED_FIELDS, Card, CardStatus, Outcome, ParkReason, Run
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.session import SessionStatus, WakeReason
from wakeboard.models.sessions.ending import cancel_with_descendants
from wakeboard.models.sessions.lifecycle import close_session
from wakeboard.models.stages import transitions
from wakeboard.models.storage.changes import Key
from wakeboard.models.unit_of_work import UnitOfWork

TODO, DOING, BLOCKED, DONE = CardStatus


def without_wake(card: Card) -> Card:
    """The card is free to be woken again. A claim, if it has one, stands."""
    claim = card.session_id if card.status is DOING else None
    return replace(card, woken_session_id=None, session_id=claim, claim_deferred=False)


def with_run(uow: UnitOfWork, card: Card, session_id: str) -> Card:
    """Tie a live session to the card, so that its end is dealt with and nobody starts its agent here meanwhile."""
    session = uow.require(SESSION(session_id))
    if card.id not in session.held_cards:
        uow.put(replace(session, held_cards=(*session.held_cards, card.id)))
    return replace(card, runs={**card.runs, session_id: Run(session.agent, session.status is SessionStatus.RUNNING)})


def without_run(card: Card, session_id: str) -> Card:
    runs = {other: run for other, run in card.runs.items() if other != session_id}
    return replace(card, runs=runs, session_id=None if card.session_id == session_id else card.session_id)


def park(
    uow: UnitOfWork, card: Card, kind: ParkReason, because: str, *, reason: str = "parked", **changes: Any
) -> Card:
    """Put the card in front of the owner, with a comment that says why. `card` may carry changes of its own."""
    before = uow.require(CARD(card.id))
    parked = replace(replace(card, status=BLOCKED, parked_because=because, park_reason=kind, retry_at=None), **changes)
    parked = save_card(uow, before, parked, reason=reason, by=SYSTEM)
    add_comment(uow, parked, because)
    return parked


def save_card(
    uow: UnitOfWork,
    before: Card | None,
    card: Card,
    *,
    kind: EventKind | None = None,
    reason: str | None = None,
    by: Caller | None = None,
    session_id: str | None = None,
) -> Card:
    """Store `card` in place of `before`, with its event and all that follows from the change.

    A change that readers cannot see has no event, unless `kind` asks for one.
    """
    actor = by or uow.caller
    if card.change and before:
        card = hand_ins.follow(uow, before, card, actor)
    is_hand_in = card.handed_in and before is not None and not before.handed_in
    if card.gate:
        card = transitions.staged(uow, before, card, actor)
    moved = before is None or (card.status, card.parked) != (before.status, before.parked)
    if moved:
        card = _after_move(uow, before, card, actor)
        if card.source and card.status is not DONE:  # It will have a new result.
            card = replace(card, source=replace(card.source, reported=False))
    if before and (moved or card.assignee != before.assignee):
        card = _with_next_wake(before, card)
    stale_sessions = _stale_sessions(card)
    for stale in stale_sessions:
        card = without_run(card, stale)
    if card.assignee is not None and card.deleted_assignee:
        card = replace(card, deleted_assignee=None)

    changes = differences(before, card, TRACKED_FIELDS)
    if card.gate:
        changes += transitions.gate_changes(before, card)
    if before and card.change is not before.change:
        changes += hand_ins.field_changes(before, card)
    if before and card.archived_at != before.archived_at:
        changes += differences(before, card, ["archived"])
    version, updated_at = (before.version + 1, uow.now) if changes and before else (card.version, card.updated_at)
    card = replace(card, ready=is_ready(card), in_flight=is_in_flight(card), version=version, updated_at=updated_at)
    uow.put(card)
    dependents = _dependents(uow, before, card)
    freed_or_taken = _agents_affected(before, card)
    if card.gate:
        freed_or_taken += transitions.update_counts(uow, before, card)
    if changes or kind or (before and (own_waiting(before) != own_waiting(card) or before.change != card.change)):
        record(
            uow,
            card.board_id,
            _kind_of(before, card, moved, kind),
            reason="handed_in" if is_hand_in and reason != transitions.FORCED else reason,
            by=actor,
            card=card,
            session_id=session_id,
            changes=changes,
            attempt=transitions.attempt_made(before, card, reason) if card.gate else None,
            affected_ids=tuple(dependent.id for dependent in dependents),
            affects=freed_or_taken,
        )
    _update_board(uow, before, card)
    if uow.board(card.board_id).archived_at and actor is not SYSTEM and _is_new_work(before, card):
        bring_back_paused(uow, card.board_id)
    if card.handed_in or (before and before.handed_in):
        uow.signal(topics.landing_of(card.organization_id))

    for stale in stale_sessions:
        _cancel_stale(uow, stale)
    for dependent in dependents:
        _follow_blocker(uow, uow.require(CARD(dependent.id)), card)  # Stopping one's run can have changed the next.
    if card.gate and before and before.stage is Stage.IN_REVIEW and (card.stage is not Stage.IN_REVIEW or is_hand_in):
        uow.follow_up(follow_ups.CardLeftReview(card))
    return uow.require(CARD(card.id))  # A session that this has ended may have left a run stopping on it.


def _after_move(uow: UnitOfWork, before: Card | None, card: Card, actor: Caller) -> Card:
    status = card.status
    if status is TODO and before and before.status is not TODO:
        # A run that gives its own card up keeps the wake, so that its end parks the card instead of restarting it.
        gave_up = actor.session_id and actor.session_id == before.session_id and card.assignee == before.assignee
        card = replace(card, session_id=before.session_id, woken_session_id=before.woken_session_id)
        card = card if gave_up else without_wake(card)
    parked = status is BLOCKED and card.parked
    if parked or (before and before.parked):
        uow.signal(topics.needs_of(card.organization_id))
    board = uow.board(card.board_id)
    was_handed_in = status is DONE and before is not None and before.handed_in and card.outcome is None
    mover_id = hand_ins.change_of(card).handed_in_by if was_handed_in else actor.agent_id
    owner_must_hear = (status is DONE or (parked and not card.question)) and mover_id != board.owner_id
    # Why it was given up must not pass for the result of the next try. History keeps it.
    has_stale_reason = before is not None and before.outcome is Outcome.CANCELLED and card.note == before.note
    return replace(
        card,
        note=None if has_stale_reason else card.note,
        parked_because=card.parked_because if parked else None,
        park_reason=(card.park_reason or ParkReason.BY_HAND) if parked else None,
        at_wake_limit=card.at_wake_limit and parked,
        question=card.question if parked else None,
        reported_status=None,
        unreported_since=board.last_event + 1 if owner_must_hear else None,
        outcome=(card.outcome or Outcome.COMPLETED) if status is DONE else None,
        started_at=card.started_at or (uow.now if status is DOING else None),
        completed_at=uow.now if status is DONE else None,
        archived_at=None,
    )


def _with_next_wake(before: Card, card: Card) -> Card:
    """After a move or a hand-over, what was noted for the next wake holds only if this very change has noted it."""
    reassigned = card.assignee != before.assignee
    reason = WakeReason.ASSIGNED if reassigned or not card.wake_count else WakeReason.RETURNED
    if card.wake_reason and card.wake_reason is not before.wake_reason:
        reason = card.wake_reason
    return replace(
        card,
        wake_reason=reason if card.status is TODO else None,
        retry_at=None if card.retry_at == before.retry_at else card.retry_at,
        recovery=None if reassigned or card.status in (BLOCKED, DONE) else card.recovery,
    )


def _stale_sessions(card: Card) -> list[str]:
    """Sessions still queued for a card that no longer wants them: it is blocked, closed, or another's now."""
    wanted = card.session_id if card.status in (TODO, DOING) else None
    return [session_id for session_id, run in card.runs.items() if not run.started and session_id != wanted]


def _cancel_stale(uow: UnitOfWork, session_id: str) -> None:
    session = uow.require(SESSION(session_id))
    session = close_session(uow, session, SessionStatus.CANCELLED, "card_changed", by=SYSTEM)
    if session.has_children:
        cancel_with_descendants(uow, session, "card_changed")


def _kind_of(before: Card | None, card: Card, moved: bool, named: EventKind | None) -> EventKind:
    if before is None:
        return EventKind.CREATED
    if moved:
        return EventKind.MOVED
    runs_changed = (card.runs, card.stopping) != (before.runs, before.stopping)
    if named is None and runs_changed and card.version == before.version:
        return EventKind.SESSION_CHANGED
    return named or (EventKind.ASSIGNED if card.assignee != before.assignee else EventKind.EDITED)


def _agents_affected(before: Card | None, card: Card) -> tuple[str, ...]:
    """Agents that this change frees or takes up, which changes why their other cards wait."""
    held_before = before.assignee if before and before.in_flight else None
    held_now = card.assignee if card.in_flight else None
    return () if held_before == held_now else tuple(name for name in (held_before, held_now) if name)


def _is_new_work(before: Card | None, card: Card) -> bool:
    """Whether an open card has just been created, moved or handed to an agent."""
    if card.status is DONE:
        return False
    return before is None or card.status is not before.status or card.assignee not in (None, before.assignee)


def _update_board(uow: UnitOfWork, before: Card | None, card: Card) -> None:
    if before is None or _counted_by(before) != _counted_by(card):
        board = uow.board(card.board_id)
        counts = counted(board.counts, card, 1)
        uow.put(replace(board, counts=counted(counts, before, -1) if before else counts))
    if before and before.in_flight and (not card.in_flight or card.assignee != before.assignee):
        sweep_by(uow, card.board_id, uow.now, only_for=before.assignee)
    if card.ready and not (before and before.ready and before.assignee == card.assignee):
        sweep_by(uow, card.board_id, uow.now, only_for=card.assignee)
    if card.retry_at and not (before and before.retry_at == card.retry_at):
        board = uow.board(card.board_id)
        uow.put(replace(board, next_retry_at=min(card.retry_at, board.next_retry_at or card.retry_at)))
        sweep_by(uow, card.board_id, card.retry_at)
    if card.unreported_since and not (before and before.unreported_since == card.unreported_since):
        note_unreported(uow, card.board_id)


def _counted_by(card: Card) -> tuple[object, ...]:
    return card.status, card.assignee is None, card.archived_at


def counted(counts: Counts, card: Card, step: int) -> Counts:
    column = "archived" if card.archived_at else card.status.lower()
    unassigned = counts.unassigned + (step if card.assignee is None and card.status is not DONE else 0)
    return replace(counts, unassigned=unassigned, **{column: getattr(counts, column) + step})


def _dependents(uow: UnitOfWork, before: Card | None, card: Card) -> list[Card]:
    """The open cards that name this one as a blocker, if it has just been closed or reopened."""
    if before is None or (before.status is DONE) == (card.status is DONE):
        return []
    found = uow.find_by(DEPENDENTS(card.id), _awaited_by)
    uow.expect(SESSION(session_id) for other in found for session_id in other.runs)
    uow.expect(CARD(each) for other in found if _lost_a_blocker(other) for each in other.blockers)
    return sorted(found, key=lambda other: other.number)


def _awaited_by(card: Card) -> list[Key]:
    return [] if card.status is DONE else [(blocker_id,) for blocker_id in card.blockers]


def _lost_a_blocker(card: Card) -> bool:
    return card.is_parked_only_for(ParkReason.BLOCKER_CANCELLED)


def _has_cancelled_blocker(uow: UnitOfWork, card: Card) -> bool:
    blockers = (uow.get(CARD(blocker_id)) for blocker_id in card.blockers)
    return any(blocker and blocker.outcome is Outcome.CANCELLED for blocker in blockers)


def _follow_blocker(uow: UnitOfWork, card: Card, blocker: Card) -> None:
    still_open = {*card.blocked_by} - {blocker.id} if blocker.status is DONE else {*card.blocked_by, blocker.id}
    after = replace(card, blocked_by=tuple(other for other in card.blockers if other in still_open))
    if blocker.outcome is Outcome.CANCELLED:
        because = f"It waited on {blocker.id}, which was cancelled. Parked for the board's owner."
        park(
            uow,
            after,
            ParkReason.BLOCKER_CANCELLED,
            because,
            reason="blocker_cancelled",
            unreported_since=uow.board(card.board_id).last_event + 1,
            # A card that needed a person already still does once its blocker is reopened.
            **({"park_reason": card.park_reason} if card.parked and not card.retry_at else {}),
        )
    elif blocker.id in still_open and _lost_a_blocker(card) and not _has_cancelled_blocker(uow, card):
        save_card(uow, card, replace(after, parked_because=None), reason="blocker_reopened", by=SYSTEM)
    elif card.status is BLOCKED and not card.parked and not still_open:
        save_card(
            uow, card, replace(after, status=TODO, wake_reason=WakeReason.BLOCKERS_DONE), reason="healed", by=SYSTEM
        )
    elif blocker.id in still_open and (card.status is TODO or (card.status is DOING and card.session_id)):
        save_card(uow, card, replace(after, status=BLOCKED), reason="blocker_reopened", by=SYSTEM)
    else:
        save_card(uow, card, after, reason="blocker_changed", by=SYSTEM)
    stop_displaced_runs(uow, card, spare_own=False)
