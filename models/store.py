"""One process's connections to PostgreSQL and Redis. Every command and query takes it first."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

from cachetools import LRUCache
from msgspec.structs import replace

from wakeboard.models.feed.bus import Bus
from wakeboard.models.feed.follower import Feed
from wakeboard.models.feed.shared_watches import SharedWatches
from wakeboard.models.markdown.renderer import Renderer
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.page_cache import PageCache
from wakeboard.models.receipts.receipt import RECEIPT
from wakeboard.models.records.caller import Caller, session_over
from wakeboard.models.refusals import Refusal
from wakeboard.models.storage.committer import Committer
from wakeboard.models.storage.database import Database, open_database
from wakeboard.models.storage.query import Query
from wakeboard.models.storage.reader import Reader
from wakeboard.models.storage.transaction import FollowUpWrites, Write, WritePath
from wakeboard.models.tuning import Tuning
from wakeboard.models.unit_of_work import Handlers, UnitOfWork

T = TypeVar("T")


class Location(NamedTuple):
    organization_id: str
    lock_id: str


def _wall_clock() -> datetime:
    return datetime.now(UTC)


class Store:
    def __init__(
        self, database: Database, bus: Bus, tuning: Tuning, now: Callable[[], datetime], handlers: Handlers
    ) -> None:
        self._handlers = handlers
        self.database = database
        self.bus = bus
        self.tuning = tuning
        self.now = now
        self.read = Reader(database)
        self.feed = Feed(bus, self.read)
        self.watches = SharedWatches(bus)
        self.follow_up_writes: list[FollowUpWrites[UnitOfWork]] = []
        # Called with the unit of work of each transaction, once it has committed.
        self.after_commit: list[Callable[[UnitOfWork], None]] = [self._publish]
        self.after_refusal: list[Callable[[Refusal], None]] = []
        # A board, card or session never changes its organization or its lock, so these are safe to remember.
        self._locations: LRUCache[Query[Any], Location] = LRUCache(5_000)
        self.pages = PageCache(16 * 2**20)
        self.markdown = Renderer()
        path = WritePath({"org_": "organizations", "brd_": "boards"}, now, self.begin)
        self._committer = Committer(database, path, self.follow_up_writes, self.after_commit, self.after_refusal)

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        handlers: Handlers,
        database_url: str,
        redis_url: str,
        tuning: Tuning | None = None,
        now: Callable[[], datetime] = _wall_clock,
    ) -> AsyncIterator[Self]:
        """Call this through `wiring.open_store`, which supplies the handlers."""
        async with open_database(database_url) as database:
            installation_id = await database.pool.fetchval("SELECT id FROM installation")
            async with Bus.open(redis_url, installation_id) as bus:
                store = cls(database, bus, tuning or Tuning(), now, handlers)
                try:
                    yield store
                finally:
                    await store._committer.drain()

    def begin(self, now: datetime, locked: set[str]) -> UnitOfWork:
        return UnitOfWork(now, self.tuning, locked, self._handlers)

    async def locate(self, query: Query[Any]) -> Location | None:
        """The organization of a board, card or session, and the lock that a write takes. None if it is missing."""
        location = self._locations.get(query)
        if location is None and (record := await self.read.one(query)):
            location = self.remember_location(query, record)
        return location

    def remember_location(self, query: Query[Any], record: Any) -> Location:
        """For a record that is likely to be written next, which saves that write a look-up."""
        location = self._locations[query] = Location(record.organization_id, record.lock_id)
        return location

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
        The rule may be run more than once. `expects` names queries that it will want, and only saves round trips.
        `first` runs it ahead of the other writes in its transaction, for a rule whose queries have a LIMIT.
        Cancelling the wait does not cancel the write.
        """
        if caller.idempotency and not caller.idempotency.used:
            rule, expects = caller.idempotency.wrap(rule), [*expects, RECEIPT(caller.idempotency.receipt_id)]
        expected = [BOARD(lock_id), *expects] if lock_id.startswith("brd_") else list(expects)
        if caller.session_id:
            expected.append(SESSION(caller.session_id))
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        write = Write((lock_id,), partial(_apply_as, caller, rule), expected, first, answer)
        self._committer.submit(write)
        return write.answer

    def _publish(self, uow: UnitOfWork) -> None:
        self.feed.publish(uow.events())
        by_topic: dict[str, list[str]] = {}
        for topic, about in uow.signals:
            by_topic.setdefault(topic, []).append(about)
        for topic, ids in by_topic.items():
            self.bus.signal(topic, " ".join(ids).encode() if all(ids) else b"")


def _apply_as(caller: Caller, rule: Callable[[UnitOfWork], T], uow: UnitOfWork) -> T:
    uow.caller = caller
    if caller.session_id:
        # Checked under the lock, so that a session which has just ended or lost its token changes nothing.
        session = uow.require(SESSION(caller.session_id))
        uow.hold([session.lock_id])
        if session.token_hash != caller.token_hash or not (session.live or caller.signing_off):
            raise session_over()
        if session.agent != caller.name:  # Its agent was renamed since this request began.
            uow.caller = replace(caller, name=session.agent)
    return rule(uow)
