"""The records that a transaction has loaded so far, and the changes made on top of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any, Self, TypeVar

from wakeboard.models.storage.query import Query
from wakeboard.models.storage.rows import Record, Row

R = TypeVar("R", bound=Record)
Key = tuple[Any, ...]


class NotLoaded(Exception):
    """The rule asked for something that is not loaded. The write path loads it and runs the rule again."""

    def __init__(self, queries: list[Query[Any]]) -> None:
        self.queries = queries


class MissingLocks(Exception):
    """The rule reaches past the locks held. The write path starts the write again with these too."""

    def __init__(self, lock_ids: set[str]) -> None:
        self.lock_ids = lock_ids


class ChangeSet:
    """It does no I/O: asking for what is not loaded raises NotLoaded."""

    def __init__(self, now: datetime, locked: set[str]) -> None:
        self.now = now
        self.appended: list[Row] = []
        self.signals: list[tuple[str, str]] = []
        self._locked = locked
        self._known: set[Query[Any]] = set()
        self._records: defaultdict[type, dict[str, Any]] = defaultdict(dict)
        # For each kind of record and each `keys_of`: the ids that have had each key.
        self._indexes: defaultdict[type, dict[Callable[[Any], Iterable[Key]], dict[Key, dict[str, None]]]]
        self._indexes = defaultdict(dict)
        # Each change, with the record that it replaced.
        self._journal: list[tuple[Record, Record | None]] = []

    def learn(self, found: dict[Query[Any], list[Any]]) -> None:
        self._known.update(found)
        for query, rows in found.items():
            records = self._records[query.named.row]
            for row in rows:
                if row.id not in records:  # What this transaction has changed is newer than the database.
                    self._remember(row)

    def unknown(self, queries: Iterable[Query[Any]]) -> list[Query[Any]]:
        return [query for query in queries if query not in self._known]

    def expect(self, queries: Iterable[Query[Any]]) -> None:
        """Ask for several queries at once, so that they cost one round trip."""
        if missing := self.unknown(queries):
            raise NotLoaded(missing)

    def get(self, query: Query[R]) -> R | None:
        """The record whose id is the query's key."""
        record: R | None = self._records[query.named.row].get(query.key[0])
        if record is None and query not in self._known:
            raise NotLoaded([query])
        return record

    def require(self, query: Query[R]) -> R:
        """Like `get`, for an id that we stored ourselves."""
        record = self.get(query)
        assert record is not None, query.key
        return record

    def find(self, query: Query[R], matches: Callable[[R], object]) -> list[R]:
        """The records that the query stands for. `matches` picks them out as they are now, changes included."""
        if query not in self._known:
            raise NotLoaded([query])
        return [record for record in self._records[query.named.row].values() if matches(record)]

    def find_by(self, query: Query[R], keys_of: Callable[[R], Iterable[Key]]) -> list[R]:
        """Like `find` without its pass over every record, for a look-up that a rule makes for each agent or card.

        `keys_of` gives the keys under which the query finds a record. It names the index, so it cannot be a lambda.
        """
        if query not in self._known:
            raise NotLoaded([query])
        records, indexes = self._records[query.named.row], self._indexes[query.named.row]
        if keys_of not in indexes:
            indexes[keys_of] = {}
            for record in list(records.values()):
                self._remember(record)
        found = [records[each] for each in indexes[keys_of].get(query.key, ()) if each in records]
        return [record for record in found if query.key in keys_of(record)]

    def _remember(self, record: Record) -> None:
        self._records[type(record)][record.id] = record
        for keys_of, index in self._indexes[type(record)].items():
            for key in keys_of(record):
                index.setdefault(key, {})[record.id] = None

    def hold(self, lock_ids: Iterable[str]) -> None:
        if missing := set(lock_ids) - self._locked:
            raise MissingLocks(missing)

    def own(self, lock_id: str) -> None:
        """Count as held the lock of a row that this transaction creates, since nobody else can know of it."""
        self._locked.add(lock_id)

    def put(self, record: R) -> R:
        lock_id = record.lock_id
        if lock_id is not None and lock_id not in self._locked:
            raise MissingLocks({lock_id})
        return self.add(record)

    def add(self, record: R) -> R:
        """Like `put`, without the lock: for a new record that nobody else can know of yet."""
        self._journal.append((record, self._records[type(record)].get(record.id)))
        self._remember(record)
        return record

    def append(self, row: Row) -> None:
        """Add a row that nothing changes afterwards, such as an event."""
        self.appended.append(row)

    def signal(self, topic: str, about: str = "") -> None:
        """Once this commits, tell whoever watches the topic to look again: at the id `about`, or at everything."""
        self.signals.append((topic, about))

    def savepoint(self) -> tuple[int, int, int]:
        return len(self._journal), len(self.appended), len(self.signals)

    def roll_back(self, savepoint: tuple[int, int, int]) -> None:
        changes, appended, signals = savepoint
        while len(self._journal) > changes:
            record, before = self._journal.pop()
            if before is None:
                del self._records[type(record)][record.id]
            else:
                self._remember(before)
        del self.appended[appended:], self.signals[signals:]

    def absorb(self, later: Self) -> None:
        """Take over the changes of a unit of work that followed this one, so that listeners hear of both as one."""
        self._journal += later._journal
        self.appended += later.appended
        self.signals += later.signals

    def changed(self) -> list[Record]:
        """Each changed record, as it ended up."""
        return list({(type(record), record.id): record for record, _ in self._journal}.values())

    def originals(self) -> list[Record]:
        """Each changed record as it was loaded. New ones are left out."""
        firsts = {(type(record), record.id): before for record, before in reversed(self._journal)}
        return [record for record in firsts.values() if record]
