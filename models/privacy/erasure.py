"""Erasing a data subject: the content of the trees that name it, from their notes to their attachments."""

import asyncio
from collections.abc import AsyncGenerator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace
from tortoise.expressions import Q

from wakeboard.models import text
from wakeboard.models.attachments.commands import delete_all
from wakeboard.models.feed import topics
from wakeboard.models.ids import board_of
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.privacy.audit import audit
from wakeboard.models.privacy.content import may_run
from wakeboard.models.privacy.deleting import ContentRow, delete, locking_boards
from wakeboard.models.records.attachment import Attachment
from wakeboard.models.records.audit import AuditAction
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.note import Note
from wakeboard.models.records.question import Question
from wakeboard.models.records.session import Session
from wakeboard.models.sessions.ending import cancel_with_descendants
from wakeboard.models.storage.paging import MAX_SIZE
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.querysets import fetch
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

# A few trees at a time, so that no board stays locked for long.
_TREES_AT_ONCE = 20
# A session that someone asked for has that caller's metadata. Any other has only ids in it, which the server relies on.
_BLANK = """UPDATE sessions SET message = NULL, result = NULL, subject = NULL,
                metadata = CASE WHEN cause IN ('MANUAL', 'DELEGATION') THEN '{}' ELSE metadata END
            WHERE root_id = ANY($1::text[])"""
_CHANGE_TEXTS = """DELETE FROM change_texts WHERE id IN (
                       SELECT card || kind FROM sessions, unnest(held_cards || card_id::text) card,
                                                unnest(ARRAY[':patch', ':output']) kind
                       WHERE root_id = ANY($1::text[]))"""

# The mark stays, so that what a stopping run still sends is dropped. An append that is under way is waited for.
_CLOSE_OUTPUT = """
    INSERT INTO outputs (id, organization_id, version, last_number, size, sent_by_gateway, sent_by_session, erased)
    SELECT id, organization_id, 1, 0, 0, 0, 0, true FROM sessions WHERE root_id = ANY($1::text[]) ORDER BY id
    ON CONFLICT (id) DO UPDATE SET erased = true, written_hour = NULL, version = outputs.version + 1"""
_DELETE_OUTPUT = "DELETE FROM output_entries WHERE session_id = ANY($1::text[])"


class _Session(Row, frozen=True):
    id: str
    board_id: str | None
    agent_id: str


class _Run(Row, frozen=True):
    id: str
    agent: str


_ERASED = NamedQuery(
    _Run,
    """SELECT run.* FROM audit_log, LATERAL (
           SELECT id, agent FROM sessions WHERE root_id = target_id AND started_at IS NOT NULL OFFSET 0) run
       WHERE organization_id = wanted.organization AND action = 'TREE_ERASED' AND at >= wanted.since
       UNION ALL
       SELECT run.* FROM redactions, LATERAL (
           SELECT id, agent FROM sessions WHERE organization_id = wanted.organization AND started_at <= at
           AND (ended_at IS NULL OR ended_at >= exposed_since) OFFSET 0) run
       WHERE organization_id = wanted.organization AND at >= wanted.since""",
    organization="text",
    since="timestamptz",
)
# Erasures do not commit in the order of their times, and servers' clocks differ.
_OVERLAP = timedelta(minutes=1)


class Erased(NamedTuple):
    sessions: int = 0
    notes: int = 0
    questions: int = 0
    attachments: int = 0


async def erase_subject(store: Store, caller: Caller, *, subject: str) -> Erased:
    """A tree names its subject until its content is gone, so repeating a call that was cut short finishes the job."""
    caller.require(Scope.ADMIN)
    text.check_filled("subject", subject, text.KEY)
    # With an idempotency key, a repeated call's first write would be replayed, and so leave its tree running.
    caller = replace(caller, idempotency=None)
    total = Erased()
    remaining = Session.model.filter(organization_id=caller.organization_id, subject=subject, parent_id=None)
    while roots := await fetch(store.read.select, Session, remaining.order_by("id").limit(_TREES_AT_ONCE)):
        await asyncio.gather(*[store.write(caller, root.lock_id, partial(_stop, root.id)) for root in roots])
        erased = await _erase(store, caller, [root.id for root in roots])
        total = Erased(*map(sum, zip(total, erased, strict=True)))
    return total


def follow_erasures(store: Store, caller: Caller) -> AsyncGenerator[list[str], None]:
    """The ids of a gateway's runs that were erased or could read a redacted text, then each new one.

    Close it with `aclosing`.
    """
    caller.require(Scope.SESSIONS_WRITE)
    since = datetime.fromtimestamp(0, UTC)
    announced: set[str] = set()

    async def read_news() -> list[list[str]]:
        nonlocal announced, since
        now = store.now()
        erased = await store.read.all(_ERASED(caller.organization_id, since))
        ids = {session.id for session in erased if may_run(caller, session.agent)}
        fresh, announced, since = sorted(ids - announced), ids, now - _OVERLAP
        return [fresh[start : start + MAX_SIZE] for start in range(0, len(fresh), MAX_SIZE)]

    return store.bus.poll(topics.erasures_of(caller.organization_id), read_news)


def _stop(root_id: str, uow: UnitOfWork) -> None:
    """An ended session writes nothing, so after this the tree gains no content."""
    cancel_with_descendants(uow, uow.require(SESSION(root_id)), "subject_erased")
    audit(uow, AuditAction.TREE_ERASED, root_id)
    uow.signal(topics.erasures_of(uow.caller.organization_id))


async def _erase(store: Store, caller: Caller, root_ids: list[str]) -> Erased:
    files = await fetch(store.read.select, Attachment, Attachment.model.filter(root_id__in=root_ids))
    attachments = await delete_all(store, caller, files, "erased")
    trees = Session.model.filter(root_id__in=root_ids)
    notes = Note.model.filter(root_id__in=root_ids)
    questions = Question.model.filter(Q(from_root_id__in=root_ids) | Q(to_root_id__in=root_ids))
    sessions = await fetch(store.read.select, _Session, trees.values("id", "board_id", "agent_id"))
    content = [
        row
        for rows in (notes, questions)
        for row in await fetch(store.read.select, ContentRow, rows.values("id", "guard_id"))
    ]
    lock_ids = {each.board_id or board_of(each.agent_id) for each in sessions} | {each.guard_id for each in content}
    async with locking_boards(store, lock_ids, wait=True) as (connection, _):
        await connection.execute(_BLANK, root_ids)
        await connection.execute(_CLOSE_OUTPUT, root_ids)
        await connection.execute(_DELETE_OUTPUT, [session.id for session in sessions])
        await connection.execute(_CHANGE_TEXTS, root_ids)
        return Erased(len(sessions), *await delete(connection, content), attachments)
