"""One process's hold on PostgreSQL and Redis. Every command and query takes it first."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self, TypeVar

from cachetools import LRUCache

from wakeboard.models.cards.page_cache import PageCache
from wakeboard.models.feed.bus import Bus
from wakeboard.models.feed.follower import Feed
from wakeboard.models.receipts.receipt import RECEIPT
from wakeboard.models.records.caller import Caller
from wakeboard.models.refusals import Refusal
from wakeboard.models.storage.committer import Committer
from wakeboard.models.storage.database import Database, open_database
from wakeboard.models.storage.query import Query
from wakeboard.models.storage.reader import Reader
from wakeboard.models.storage.transaction import FollowUpWrites, Write
from wakeboard.models.tuning import Tuning
from wakeboard.models.unit_of_work import UnitOfWork

T = TypeVar("T")


class Place(NamedTuple):
    organization_id: str
    lock_id: str


def _wall_clock() -> datetime:
    return datetime.now(UTC)


class Store:
    def __init__(self, database: Database, bus: Bus, tuning: Tuning, now: Callable[[], datetime]) -> None:
        self.database = database
        self.bus = bus
        self.tuning = tuning
        self.now = now
        self.read = Reader(database)
        self.feed = Feed(bus, self.read)
        self.follow_up_writes: list[FollowUpWrites] = []
        # Called with the unit of work of each transaction, once it has committed.
        self.after_commit: list[Callable[[UnitOfWork], None]] = [self._publish]
        self.after_refusal: list[Callable[[Refusal], None]] = []
        # A board, card or session never changes its organization or its lock_id, so these are safe to remember.
        self._places: LRUCache[Query[Any], Place] = LRUCache(5_000)
        self.pages = PageCache(16 * 2**20)
        self._committer = Committer(database, tuning, now, self.follow_up_writes, self.after_commit, self.after_refusal)

    @classmethod
    @asynccontextmanager
    async def open(
        cls, database_url: str, redis_url: str, tuning: Tuning | None = None, now: Callable[[], datetime] = _wall_clock
    ) -> AsyncIterator[Self]:
        async with open_database(database_url) as database:
            installation_id = await database.pool.fetchval("SELECT id FROM installation")
            async with Bus.open(redis_url, installation_id) as bus:
                store = cls(database, bus, tuning or Tuning(), now)
                try:
                    yield store
                finally:
                    await store._committer.drain()

    async def locate(self, query: Query[Any]) -> Place | None:
        """Whose a board, card or session is, and which lock a write to it takes. None if there is no such record."""
        place = self._places.get(query)
        if place is None and (record := await self.read.one(query)):
            place = self.note_place(query, record)
        return place

    def note_place(self, query: Query[Any], record: Any) -> Place:
        """For a record that is likely to be written next, which saves that write a look-up."""
        place = self._places[query] = Place(record.organization_id, record.lock_id)
        return place

    def write(
        self,
        caller: Caller,
        lock_id: str,
        rule: Callable[[UnitOfWork], T | Refusal],
        *,
        expects: Iterable[Query[Any]] = (),
        first: bool = False,
    ) -> asyncio.Future[T]:
        """Apply a pure rule under the lock of `lock_id`, a board or an organization. Resolves once committed.

        A refusal that the rule raises undoes its changes, and one that it returns keeps them. Either is raised here.
        The rule may be run more than once. `expects` names facts that it will want, and only saves round trips.
        `first` runs it ahead of the other writes in its transaction, for a rule whose facts have a LIMIT.
        Cancelling the wait does not cancel the write.
        """
        if caller.once and not caller.once.used:
            rule, expects = caller.once.around(rule), [*expects, RECEIPT(caller.once.receipt_id)]
        write = Write(caller, (lock_id,), rule, list(expects), first, asyncio.get_running_loop().create_future())
        self._committer.submit(write)
        return write.answer

    def _publish(self, uow: UnitOfWork) -> None:
        self.feed.publish(uow.events())
        by_topic: dict[str, list[str]] = {}
        for topic, about in uow.signals:
            by_topic.setdefault(topic, []).append(about)
        for topic, ids in by_topic.items():
            self.bus.signal(topic, " ".join(ids).encode() if all(ids) else b"")
