"""Keeping, on a session, when it read notes."""

from datetime import datetime, timedelta

from msgspec.structs import replace

from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.records.session import NoteRead, Session
from wakeboard.models.store import Store
from wakeboard.models.unit_of_work import UnitOfWork

MOST_READS = 50
# A run that polls would otherwise make a write of each read, and push its earlier reads out.
_QUIET = timedelta(minutes=1)


async def record_read(store: Store, reader: Session, read: NoteRead) -> None:
    def rule(uow: UnitOfWork) -> None:
        session = uow.require(SESSION(reader.id))
        if not _is_repeat(session, read):
            uow.put(replace(session, note_reads=(*(session.note_reads or ()), read)[-MOST_READS:]))

    if not _is_repeat(reader, read):
        await store.write(SYSTEM, reader.lock_id, rule, expects=[SESSION(reader.id)])


def _is_repeat(session: Session, read: NoteRead) -> bool:
    since: datetime = read.at - _QUIET
    return any(each.at > since and replace(each, at=read.at) == read for each in session.note_reads or ())
