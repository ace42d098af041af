"""One receiver's notifications. Nothing counts as announced until the receiver has accepted it."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NoReturn
from zoneinfo import ZoneInfo

from cronsim import CronSim
from msgspec.structs import replace

from wakeboard.client import AsyncClient, ClientError, Refusal
from wakeboard.client.link import backoff
from wakeboard.client.needs_you import Need, NeedsYou
from wakeboard.client.notifiers import NotifierHeld
from wakeboard.worker.lease import persist
from wakeboard.worker.notifications.finished import FinishedCards
from wakeboard.worker.notifications.messages import Message, Wording
from wakeboard.worker.notifications.receivers import Receiver
from wakeboard.worker.turns import Turn, TurnOver, wait_for_turn

log = logging.getLogger(__name__)

# News is held until no more has come for a moment, or the first of it has waited this long.
QUIET_SECONDS = 5.0
LONGEST_HOLD_SECONDS = 60.0
FIRST_PAUSE_SECONDS = 2.0
LONGEST_PAUSE_SECONDS = 120.0
# Timers stand still while the machine sleeps, so a long wait is made of short ones.
_LONGEST_SLEEP_SECONDS = 30
_FINISH_SENDING_SECONDS = 10
_MOST_REMEMBERED = 5_000
_LONGEST_REPORT = timedelta(days=365)


async def notify(client: AsyncClient, receiver: Receiver) -> NoReturn:
    """Send whenever it is this worker's turn, until cancelled."""
    name = receiver.spec.identity
    log.info("Sending notifications to %s", name)
    pauses = backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
    while True:
        try:
            turn = await wait_for_turn(lambda holder: client.notifiers.claim(name, holder))
            await _Sender(client, receiver, turn).run()
        except* TurnOver:
            log.info("Another worker has taken over the notifications to %s", name)
        except* Exception as errors:
            error = errors.exceptions[0]
            log.error("Notifications to %s: %s", name, error, exc_info=not isinstance(error, ClientError))
            await asyncio.sleep(next(pauses))


class _Sender:
    def __init__(self, client: AsyncClient, receiver: Receiver, turn: Turn[NotifierHeld]) -> None:
        self._client, self._receiver, self._spec, self._turn = client, receiver, receiver.spec, turn
        self._wording = Wording(self._spec.dashboard_url or client.url)
        self._stored = self._announced = turn.claimed.announced
        self._needs: NeedsYou | None = None
        self._needs_changed = asyncio.Event()
        self._sending, self._storing = asyncio.Lock(), asyncio.Lock()
        self._problem: str | None = None

        # A topic that is turned on starts from now, and not from when it was last turned off.
        now, known = datetime.now(UTC), self._announced
        self._note(reported_until=(known.reported_until or now) if self._spec.report else None)
        if "done" in self._spec.on:
            self._note(done_since=known.done_since or now)
            self._finished: FinishedCards | None = FinishedCards(client, known.done_since or now, known.done_cursors)
        else:
            self._note(done_since=None, done_cursors=[])
            self._finished = None

    async def run(self) -> None:
        await self._turn.run(self._send_all(), self._store)

    async def _send_all(self) -> None:
        await self._turn.renew()
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._send_news())
            if "needs-you" in self._spec.on:
                tasks.create_task(self._follow_needs())
            if self._spec.report:
                tasks.create_task(self._send_reports(self._spec.report))

    def _note(self, **progress: Any) -> None:
        self._announced = replace(self._announced, **progress)

    async def _store(self, release: bool) -> Refusal | None:
        async with self._storing:  # Or an older state could overtake a newer one.
            announced = self._announced
            changed = None if announced == self._stored else announced
            answer = await self._client.notifiers.advance(
                self._spec.identity, self._turn.holder, changed, release=release
            )
            self._stored = announced
            return answer

    async def _follow_needs(self) -> None:
        async with aclosing(self._client.needs_you.watch()) as lists:
            async for self._needs in lists:
                self._forget_resolved()
                self._needs_changed.set()

    def _forget_resolved(self) -> None:
        """So that the same trouble is announced again if it comes back. A list that is cut says nothing of the rest."""
        if self._needs and not self._needs.has_more:
            listed = {need.id for need in self._needs.items}
            self._note(need_ids=[each for each in self._announced.need_ids if each in listed])

    def _new_needs(self) -> list[Need]:
        known = set(self._announced.need_ids)
        return [need for need in self._needs.items if need.id not in known] if self._needs else []

    async def _send_news(self) -> None:
        while True:
            await self._gather_news()
            for pause in backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS):
                if await self._announce_news():
                    break
                await asyncio.sleep(pause)
                await self._read_finished()

    async def _gather_news(self) -> None:
        first = last = None
        seen: set[object] = {0}
        while True:
            self._needs_changed.clear()
            news = {await self._read_finished(), *(need.id for need in self._new_needs())}
            now = time.monotonic()
            if not news <= seen:
                first, last, seen = first or now, now, seen | news
            wait = QUIET_SECONDS
            if first and last and (wait := min(last + QUIET_SECONDS, first + LONGEST_HOLD_SECONDS) - now) <= 0:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(wait):
                    await self._needs_changed.wait()

    async def _read_finished(self) -> int:
        """Returns how many finished cards have yet to be announced."""
        if self._finished is None:
            return 0
        await persist(self._finished.catch_up)
        return self._finished.count

    async def _announce_news(self) -> bool:
        needs, finished = self._new_needs(), self._finished
        cards, count = (finished.cards, finished.count) if finished else ([], 0)

        def note_announced() -> None:
            self._note(need_ids=[*self._announced.need_ids, *(need.id for need in needs)][-_MOST_REMEMBERED:])
            self._forget_resolved()
            if finished:
                self._note(done_since=finished.since, done_cursors=finished.take_cursors())

        return not (needs or count) or await self._deliver(self._wording.news(needs, cards, count), note_announced)

    async def _send_reports(self, cron: str) -> None:
        """Reports that were missed while no worker ran become one, which covers all that time."""
        while since := self._announced.reported_until:
            due = next_report(cron, self._spec.timezone, since)
            while (left := (due - datetime.now(UTC)).total_seconds()) > 0:
                await asyncio.sleep(min(left, _LONGEST_SLEEP_SECONDS))
            for pause in backoff(FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS):
                if await self._send_report(since):
                    break
                await asyncio.sleep(pause)

    async def _send_report(self, since: datetime) -> bool:
        until = datetime.now(UTC)
        report = await persist(lambda: self._client.reports.get(max(since, until - _LONGEST_REPORT), until))
        return await self._deliver(self._wording.report(report), lambda: self._note(reported_until=until))

    async def _deliver(self, message: Message, note_announced: Callable[[], None]) -> bool:
        async def send() -> str | None:
            problem = await asyncio.to_thread(self._receiver.send, message)
            if problem is None:
                note_announced()
            return problem

        async with self._sending:
            await self._turn.make_sure()
            sending = asyncio.create_task(send())
            try:
                problem = await asyncio.shield(sending)
            finally:  # A worker that is stopping still notes a message that is on its way, or the next would repeat it.
                await asyncio.wait([sending], timeout=_FINISH_SENDING_SECONDS)
        if problem != self._problem:
            state = f"{problem} The worker keeps trying." if problem else "The receiver accepts them again."
            log.warning("Notifications to %s: %s", self._spec.identity, state)
        self._problem = problem
        if problem is None:
            await self._turn.renew()
        return problem is None


def next_report(cron: str, timezone: str, after: datetime) -> datetime:
    """In the hour that is repeated when clocks go back, cronsim first answers with a time that has passed."""
    moments = (moment.astimezone(UTC) for moment in CronSim(cron, after.astimezone(ZoneInfo(timezone))))
    return next(moment for moment in moments if moment > after)
