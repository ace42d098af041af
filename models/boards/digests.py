"""When the owner is next told what changed. The clock writes and sends the digest itself."""

from typing import Any

from msgspec.structs import replace

from wakeboard.models.boards.rules import sweep_by
from wakeboard.models.events.recording import record
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.event import EventKind
from wakeboard.models.records.session import Session, SessionStatus
from wakeboard.models.unit_of_work import UnitOfWork

MOST_RESENDS = 5


def update_digest(uow: UnitOfWork, board_id: str, **changes: Any) -> None:
    board = uow.board(board_id)
    digest = replace(board.digest, **changes)
    uow.put(replace(board, digest=digest))
    if digest.send_at and not board.starts_nothing:
        sweep_by(uow, board_id, digest.send_at)


def note_unreported(uow: UnitOfWork, board_id: str) -> None:
    if uow.board(board_id).digest.due_at is None:
        update_digest(uow, board_id, due_at=uow.now + uow.tuning.digest_delay)


def note_digest_ended(uow: UnitOfWork, session: Session, *, waits_out_cooldown: bool) -> None:
    if waits_out_cooldown:  # It is sent again afterwards, and that does not count as a failure.
        update_digest(uow, session.lock_id, session_id=None, due_at=uow.now)
        return
    digest = uow.board(session.lock_id).digest
    gap = uow.tuning.digest_gap
    not_before = (session.started_at or session.created_at) + gap
    if session.status is SessionStatus.FAILED and digest.failures < MOST_RESENDS:
        retry_at = uow.now + max(gap, uow.tuning.digest_delay) * 2**digest.failures
        update_digest(
            uow, session.lock_id, session_id=None, due_at=uow.now, not_before=retry_at, failures=digest.failures + 1
        )
        return
    if session.status is SessionStatus.FAILED:
        record(uow, session.lock_id, EventKind.BOARD_CHANGED, reason="digest_lost", by=SYSTEM, session_id=session.id)
    update_digest(uow, session.lock_id, session_id=None, not_before=not_before, card_ids=(), unlisted=0, failures=0)
