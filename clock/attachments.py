"""Deletes the attachments that retention has expired, and what a dead server left of an upload or a deletion."""

import asyncio
from datetime import timedelta

from wakeboard.clock.failures import log_failure
from wakeboard.models.attachments.commands import LONGEST_UPLOAD, abandon_upload, delete_all, purge
from wakeboard.models.records.attachment import Attachment, AttachmentState
from wakeboard.models.records.caller import SYSTEM
from wakeboard.models.store import Store

_FILES_A_PASS = 100
_WAIT_SECONDS = 1.0
_LEFT_OVER_OR_EXPIRED = f"""
(SELECT * FROM attachments WHERE state <> 'STORED' AND (state = 'DELETED' OR created_at < $2) LIMIT {_FILES_A_PASS})
UNION ALL
(SELECT old.* FROM policies, LATERAL (
    SELECT * FROM attachments WHERE organization_id = policies.id AND state = 'STORED'
    AND created_at <= $1::timestamptz - make_interval(days => retention_days) LIMIT {_FILES_A_PASS}) old
 WHERE retention_days IS NOT NULL LIMIT {_FILES_A_PASS})"""


class AttachmentCleaner:
    """Its writes can wait for a board that is locked, so they run beside the clock's other duties."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._cleaning: asyncio.Task[None] | None = None

    async def make_pass(self) -> None:
        store, now = self._store, self._store.now()
        if self._cleaning and not self._cleaning.done():
            return
        given_up_at = now - LONGEST_UPLOAD - timedelta(minutes=1)  # Servers' clocks differ.
        if found := await store.read.select(Attachment, _LEFT_OVER_OR_EXPIRED, now, given_up_at):
            self._cleaning = asyncio.create_task(self._clean(found))
            self._cleaning.add_done_callback(log_failure)
            await asyncio.wait([self._cleaning], timeout=_WAIT_SECONDS)

    async def finish(self) -> None:
        if self._cleaning:
            await asyncio.wait([self._cleaning])

    async def stop(self) -> None:
        if self._cleaning:
            self._cleaning.remove_done_callback(log_failure)
            self._cleaning.cancel()
        await self.finish()

    async def _clean(self, found: list[Attachment]) -> None:
        await purge(self._store, [each.id for each in found if each.state is AttachmentState.DELETED])
        await delete_all(self._store, SYSTEM, [each for each in found if each.is_stored], "expired")
        for each in found:
            if each.state is AttachmentState.UPLOADING:
                await abandon_upload(self._store, each)
