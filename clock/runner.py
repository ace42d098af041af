"""Runs the sweep: at once after a write that asks for one, and on a timer as the backstop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timedelta
from typing import Self

from wakeboard.clock.attachments import AttachmentCleaner
from wakeboard.clock.failures import log, log_failure
from wakeboard.clock.leases import expire_leases
from wakeboard.clock.output import delete_old_output
from wakeboard.clock.questions import close_lapsed_questions
from wakeboard.clock.receipts import forget_old_receipts
from wakeboard.clock.retention import enforce_retention
from wakeboard.clock.schedules import fire_schedules
from wakeboard.clock.stalls import end_stalled_transactions
from wakeboard.clock.sweep import sweep_board, sweeps_following
from wakeboard.models.errors import Unavailable
from wakeboard.models.organizations.uptime import check_in
from wakeboard.models.records.board import Board
from wakeboard.models.records.schedule import Schedule
from wakeboard.models.storage.database import OUTAGES
from wakeboard.models.storage.querysets import compiled_once
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store
from wakeboard.models.transfer.importing import forget_old_imports
from wakeboard.models.unit_of_work import UnitOfWork

# Passes that are asked for close together run as one.
_SHORTEST_PAUSE = 0.05


class _Due(Row, frozen=True):
    id: str
    sweep_at: datetime


_due_boards = compiled_once(
    _Due, lambda by: Board.model.filter(sweep_at__lte=by).order_by("sweep_at").limit(10_000).values("id", "sweep_at")
)


class Clock:
    def __init__(self, store: Store, interval: timedelta) -> None:
        self._store = store
        self._interval = interval
        self._next_pass = store.now()
        self._hurry = asyncio.Event()
        self._has_checked_in = False
        # The boards being swept, each with whether it has asked for another sweep meanwhile.
        self._sweeping: dict[str, bool] = {}
        self._stopped = False
        self._attachments = AttachmentCleaner(store)

    @classmethod
    @asynccontextmanager
    async def running(cls, store: Store, interval: timedelta) -> AsyncIterator[Self]:
        clock = cls(store, interval)
        store.follow_up_writes.append(sweeps_following)
        store.after_commit.append(clock._notice)
        task = asyncio.create_task(clock._run())
        try:
            yield clock
        finally:
            clock._stopped = True
            store.follow_up_writes.remove(sweeps_following)
            store.after_commit.remove(clock._notice)
            task.cancel()
            await asyncio.wait([task])
            await clock._attachments.stop()

    async def make_pass(self) -> None:
        """Start whatever is due. Its cost follows what is due, not what is stored."""
        store, now = self._store, self._store.now()
        horizon = now + self._interval
        # A server that has only just started must assume an outage since another server was last seen.
        outage = await check_in(
            store, self._interval * 1.5 + timedelta(seconds=1) if self._has_checked_in else timedelta()
        )
        self._has_checked_in = True
        for board in await _due_boards(store.read.select, horizon):
            self._sweep_at(board.id, board.sweep_at, now)
        self._pass_by(await expire_leases(store, outage, now, horizon))
        self._pass_by(await fire_schedules(store, horizon))
        await end_stalled_transactions(store)
        await close_lapsed_questions(store)
        await enforce_retention(store)
        await delete_old_output(store)
        await self._attachments.make_pass()
        await forget_old_receipts(store)
        await forget_old_imports(store)

    async def _run(self) -> None:
        while True:
            self._next_pass = self._store.now() + self._interval
            try:
                await self.make_pass()
            except (Unavailable, *OUTAGES) as error:
                log.warning("The clock cannot reach the database: %r", error)
            except Exception:
                log.exception("The clock's pass failed")
            await asyncio.sleep(_SHORTEST_PAUSE)
            while (seconds := (self._next_pass - self._store.now()).total_seconds()) > 0:
                self._hurry.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(seconds, self._interval.total_seconds())):
                        await self._hurry.wait()
                if not self._hurry.is_set():
                    break

    def _notice(self, uow: UnitOfWork) -> None:
        for record in uow.changed():
            if isinstance(record, Board) and record.sweep_at:
                self._sweep_at(record.id, record.sweep_at, uow.now)
            elif isinstance(record, Schedule):
                self._pass_by(record.next_fire_at)

    def _sweep_at(self, board_id: str, moment: datetime, now: datetime) -> None:
        if moment > now:
            self._pass_by(moment)
        elif board_id in self._sweeping:
            self._sweeping[board_id] = True
        else:
            self._sweep(board_id)

    def _sweep(self, board_id: str) -> None:
        def swept(write: asyncio.Future[None]) -> None:
            log_failure(write)
            if self._sweeping.pop(board_id) and not write.exception() and not self._stopped:
                self._sweep(board_id)

        self._sweeping[board_id] = False
        sweep_board(self._store, board_id).add_done_callback(swept)

    def _pass_by(self, moment: datetime | None) -> None:
        if moment and moment < self._next_pass:
            self._next_pass = moment
            self._hurry.set()
