"""Groups the writes that are waiting into as few transactions as it can. Each pays for a share of one commit."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any, Generic

from asyncpg import DiskFullError

from wakeboard.models.errors import Unavailable
from wakeboard.models.refusals import Refusal
from wakeboard.models.storage.database import OUTAGES, Database
from wakeboard.models.storage.transaction import (
    FollowUpWrites,
    LockIds,
    TransactionResult,
    U,
    Write,
    WritePath,
    transact,
)

log = logging.getLogger(__name__)

_BATCH = 128
# The most transactions at once that mix boards. They skip a board that is locked elsewhere, so it delays no other.
_SHARED_TRANSACTIONS = 2
# The most transactions at once that wait for their locks. The cap leaves the rest of the pool to readers.
_WAITING_TRANSACTIONS = 6


class Committer(Generic[U]):
    def __init__(
        self,
        database: Database,
        path: WritePath[U],
        follow_up_writes: list[FollowUpWrites[U]],
        after_commit: list[Callable[[U], None]],
        after_refusal: list[Callable[[Refusal], None]],
    ) -> None:
        self._database = database
        self._path = path
        self._follow_up_writes = follow_up_writes
        self._after_commit = after_commit
        self._after_refusal = after_refusal
        self._queues: dict[LockIds, list[Write[U]]] = {}
        self._busy: set[LockIds] = set()
        self._free_shared_slots = _SHARED_TRANSACTIONS
        self._waiting_slots = asyncio.Semaphore(_WAITING_TRANSACTIONS)
        self._tasks: set[asyncio.Task[None]] = set()
        self._dispatch_scheduled = False

    def submit(self, write: Write[U]) -> None:
        self._queues.setdefault(write.lock_ids, []).append(write)
        self._schedule_dispatch()

    async def drain(self) -> None:
        while self._tasks or self._queues:
            self._dispatch()
            await asyncio.wait(self._tasks)

    def _schedule_dispatch(self) -> None:
        # Deferred to the next turn of the event loop, so that writes which arrived together share a transaction.
        if not self._dispatch_scheduled:
            self._dispatch_scheduled = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        self._dispatch_scheduled = False
        shared: list[Write[U]] = []
        for lock_ids in [lock_ids for lock_ids in self._queues if lock_ids not in self._busy]:
            if len(lock_ids) > 1:
                self._spawn(self._run_waiting(self._take(lock_ids)))
            elif self._free_shared_slots and len(shared) < _BATCH:
                shared += self._take(lock_ids)
        if shared:
            self._free_shared_slots -= 1
            self._spawn(self._run_shared(shared))

    def _take(self, lock_ids: LockIds) -> list[Write[U]]:
        self._busy.add(lock_ids)
        queue = self._queues.pop(lock_ids)
        if len(queue) > _BATCH:
            self._queues[lock_ids] = queue[_BATCH:]
        return queue[:_BATCH]

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        # In a task of its own, a transaction cannot be cut short by a client that leaves.
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run_shared(self, writes: list[Write[U]]) -> None:
        skipped: dict[LockIds, list[Write[U]]] = {}
        for write in await self._run(writes, wait=False):
            skipped.setdefault(write.lock_ids, []).append(write)
        for contended in skipped.values():
            self._spawn(self._run_waiting(contended))
        self._free_shared_slots += 1
        self._release({write.lock_ids for write in writes} - skipped.keys())

    async def _run_waiting(self, writes: list[Write[U]]) -> None:
        lock_ids = writes[0].lock_ids
        async with self._waiting_slots:
            await self._run(writes, wait=True)
        self._release({lock_ids})

    def _release(self, lock_ids: set[LockIds]) -> None:
        self._busy -= lock_ids
        if self._queues:
            self._schedule_dispatch()

    async def _run(self, writes: list[Write[U]], *, wait: bool, is_retry: bool = False) -> list[Write[U]]:
        """Answer every write but those whose board was locked, which are returned."""
        try:
            done = await self._commit(writes, [] if is_retry else self._follow_up_writes, wait)
        except DiskFullError as error:
            log.error("The database's disk is full: %s", error)
            for write in writes:
                _answer(write, Unavailable("The database's disk is full. Try again once it has room."))
            return []
        except OUTAGES as error:
            log.warning("A write could not reach the database: %r", error)
            for write in writes:
                _answer(write, Unavailable("The database did not answer, so the write may or may not have been made."))
            return []
        except Exception as error:
            if is_retry:
                _answer(writes[0], error)
                return []
            # Retry each alone: one write's error then fails no other, and one that hit a unique index sees the row.
            return [skipped for write in writes for skipped in await self._run([write], wait=wait, is_retry=True)]
        for listener in self._after_commit:
            try:
                listener(done.uow)
            except Exception:
                log.exception("A listener failed after a commit")
        for write, result in done.results:
            _answer(write, result)
            if isinstance(result, Refusal):
                for note in self._after_refusal:
                    note(result)
        for write, lock_ids in done.widened:
            self.submit(replace(write, lock_ids=lock_ids))
        return done.skipped

    async def _commit(
        self, writes: list[Write[U]], follow_up_writes: list[FollowUpWrites[U]], wait: bool
    ) -> TransactionResult[U]:
        async with self._database.connection() as connection:
            try:
                return await transact(connection, writes, self._path, follow_up_writes, wait=wait)
            except OUTAGES:
                raise
            except Exception:
                await connection.execute("ROLLBACK")
                raise


def _answer(write: Write[U], result: Any) -> None:
    if write.answer.done():
        return
    if isinstance(result, Exception):
        write.answer.set_exception(result)
    else:
        write.answer.set_result(result)
