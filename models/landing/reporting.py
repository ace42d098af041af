"""A gateway's account of a run on a card's branch: that it begins, and then what was committed or why nothing was."""

from msgspec.structs import replace

from wakeboard.globs import paths_within
from wakeboard.models import follow_ups
from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.cards import checks
from wakeboard.models.cards.changes import park, save_card
from wakeboard.models.cards.hand_ins import change_of, with_change, withdrawn
from wakeboard.models.comments.comment import add_comment
from wakeboard.models.landing.inputs import MOST_NAMED_PATHS, Bounded, Diff
from wakeboard.models.landing.queues import ensure_queue
from wakeboard.models.landing.sending_back import listed, send_back
from wakeboard.models.landing.texts import with_check, with_patch
from wakeboard.models.named_queries.cards import CARD
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.card import Card, CardStatus, ParkReason
from wakeboard.models.records.change import Change, ChangeState, SendBackCause
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.gate import Stage
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.refusals import InvalidInput, StaleChange, StillStopping
from wakeboard.models.sessions.running import session_ended
from wakeboard.models.stages.state import gate_of, policy_of, with_gate
from wakeboard.models.unit_of_work import UnitOfWork


def open_change(
    uow: UnitOfWork, session: Session, before: Card, branch: str, queue: str | None, has_check: bool
) -> Card:
    if not session.live:
        raise session_ended(session)
    if session.status is SessionStatus.QUEUED or session.reviewer:
        raise InvalidInput("Only a session that has started, and is no review, works on a branch.", "session_id")
    old = before.change
    if old and old.running:
        if old.session_id == session.id:
            return before
        raise StillStopping(f"The work of session {old.session_id} on {before.id} is not committed yet. Try again.")
    checks.require_open(before)
    if before.is_submitted:
        raise StaleChange(f"{before.id} has been handed in, so its branch must stay as it is. End the session.")

    is_same_branch = old is not None and (old.branch, old.queue) == (branch, queue)
    if old and old.has_work_to_land and not is_same_branch:
        add_comment(uow, before, f"Its earlier work, commit {old.head} for {old.queue}, has not landed.")
    change = old if old and is_same_branch else Change(branch=branch, state=ChangeState.OPEN, session_id=session.id)
    mends = queue is not None and ensure_queue(uow, queue).mending_card_id == before.id
    change = replace(change, state=ChangeState.OPEN, queue=queue, checks=has_check, mends=mends)
    return _save(uow, replace(before, change=replace(change, session_id=session.id, running=True)), "change_opened")


def adopt_change(uow: UnitOfWork, before: Card, branch: str, queue: str) -> Card:
    """Without a change, a move to done would finish the card and land nothing."""
    if before.change:
        return before
    checks.require_open(before)
    problem = "No run has reported the work that was done on it before the upgrade, so that cannot land yet."
    card = replace(before, change=Change(branch=branch, state=ChangeState.OPEN, queue=queue, problem=problem))
    if card.is_submitted:
        return send_back(uow, card, SendBackCause.COMMIT)
    return _save(uow, card, "change_opened")


def report_change(uow: UnitOfWork, session: Session, before: Card, diff: Diff) -> Card:
    old = _opened_by(session, before)
    is_same = (old.base, old.head) == (diff.base, diff.head)
    if not old.running and old.problem is None:
        if is_same:
            return before
        _require_unfinished(before)
    card = with_change(
        before,
        running=False,
        problem=None,
        base=diff.base,
        head=diff.head,
        files=diff.files,
        file_count=diff.file_count,
        left_out=diff.left_out,
        labels=tuple(sorted({*old.labels, *session.labels})),
        needs_approval=diff.needs_approval,
        approved_by=old.approved_by if is_same else None,
    )
    is_erased = session.message is None
    card = with_change(card, patch_id=None) if is_erased else with_patch(uow, card, diff.patch)
    if diff.left_out and diff.left_out != old.left_out:
        add_comment(uow, before, f"These files were not committed, and are kept aside: {listed(diff.left_out)}.")
    if card.is_submitted and not card.handed_in:
        return _judge_scope(uow, card)
    return _save(uow, card, "committed")


def report_failed_commit(uow: UnitOfWork, session: Session, before: Card, problem: str, fixable: bool) -> Card:
    old = _opened_by(session, before)
    if not old.running:
        if old.problem == problem:
            return before
        _require_unfinished(before)
    card = with_change(before, running=False, problem=problem)
    if card.is_submitted and fixable:
        return send_back(uow, card, SendBackCause.COMMIT)
    if card.is_submitted:
        return _park_uncommitted(uow, card)
    add_comment(uow, before, f"Its work could not be committed. {problem}")
    return _save(uow, card, "commit_failed")


def report_check(uow: UnitOfWork, session: Session, before: Card, head: str, passed: bool, output: Bounded) -> Card:
    """For a check outside any queue. A failure sends back work that has been submitted."""
    change = _opened_by(session, before)
    if change.running or change.head != head or change.reserved or before.status is CardStatus.DONE:
        raise StaleChange(f"{head} is not the open head of {before.id}. Leave it.")
    card = with_check(uow, before, passed, output)
    if card.is_submitted and not passed:
        return send_back(uow, card, SendBackCause.CHECK)
    if card.gate:
        sweep_by(uow, card.board_id, uow.now)  # The tests may have been all that it waited for.
    return _save(uow, card, "checked")


def note_unreported(uow: UnitOfWork, over: follow_ups.SessionEnded | follow_ups.RunStopped) -> None:
    """A run is over and its gateway has said nothing of its work, so that may be only in the worktree."""
    session = over.session
    if isinstance(over, follow_ups.SessionEnded) and session.lease_until:
        return  # The run may still be at work, and its gateway reports once it has stopped it.
    for card_id in session.card_ids:
        before = uow.require(CARD(card_id))
        if not (before.change and before.change.running and before.change.session_id == session.id):
            continue
        card = with_change(before, running=False, problem=f"Session {session.id} ended before its work was committed.")
        if card.is_submitted and session.id not in card.runs:
            _park_uncommitted(uow, card)
            continue
        if card.is_submitted:
            # As if it had never been handed in. The session's end then retries or parks it, like any unfinished card.
            add_comment(uow, before, f"It is not done after all. {change_of(card).problem}")
            card = replace(withdrawn(card), session_id=session.id)
            card = with_gate(card, stage=Stage.IN_PROGRESS, submitted_at=None) if card.gate else card
        save_card(uow, before, card, reason="commit_failed", by=SYSTEM)


def _opened_by(session: Session, card: Card) -> Change:
    if card.change is None or card.change.session_id != session.id:
        raise StaleChange(f"Session {session.id} is not the last to have opened the change of {card.id}. Leave it.")
    return card.change


def _require_unfinished(card: Card) -> None:
    if card.is_submitted or card.status is CardStatus.DONE:
        raise StaleChange(f"{card.id} has been finished with the work that was reported before. Leave it.")


def _judge_scope(uow: UnitOfWork, card: Card) -> Card:
    """The real diff takes the place of the paths that the agent said it had changed."""
    paths, globs = change_of(card).paths, gate_of(card).scope or policy_of(uow, card).ceiling
    card = with_gate(card, paths=paths)
    if outside := [path for path in paths if not paths_within([path], globs)]:
        return send_back(uow, card, SendBackCause.SCOPE, tuple(outside[:MOST_NAMED_PATHS]))
    sweep_by(uow, card.board_id, uow.now)  # Its reviewers have waited for this.
    return _save(uow, card, "committed")


def _park_uncommitted(uow: UnitOfWork, card: Card) -> Card:
    because = f"It is not done: its work is not committed. {change_of(card).problem} Parked for the board's owner."
    return park(uow, withdrawn(card), ParkReason.UNCOMMITTED, because)


def _save(uow: UnitOfWork, card: Card, reason: str) -> Card:
    return save_card(uow, uow.require(CARD(card.id)), card, kind=EventKind.EDITED, reason=reason)
