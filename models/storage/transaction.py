"""One transaction, which may carry many writes: lock, load, apply the rules, store, commit."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

from wakeboard.models.refusals import Refusal
from wakeboard.models.storage.changes import ChangeSet, MissingLocks, NotLoaded
from wakeboard.models.storage.database import PLAN_ONCE, STALL_SECONDS, Connection, set_local
from wakeboard.models.storage.query import Query, load
from wakeboard.models.storage.saving import save

U = TypeVar("U", bound=ChangeSet)
LockIds = tuple[str, ...]

# The timeout frees the locks of a server that has frozen. Every statement here is a look-up by key.
_SETTINGS = {"idle_in_transaction_session_timeout": f"'{STALL_SECONDS}s'", **PLAN_ONCE}
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; {set_local(_SETTINGS)}"
_LOCK = "SELECT ARRAY(SELECT id FROM {table} WHERE id = ANY($1::text[]) ORDER BY id FOR NO KEY UPDATE {skip})"


@dataclass(slots=True, eq=False)
class Write(Generic[U]):
    lock_ids: LockIds
    rule: Callable[[U], Any]
    expects: list[Query[Any]]
    first: bool
    answer: asyncio.Future[Any]


@dataclass(frozen=True)
class FollowUpWrites(Generic[U]):
    """Given a transaction's changes, each returns writes that may follow them in the same commit.

    Nobody waits for these writes. One that fails, or needs another lock, is left out.
    """

    # These share the changes' unit of work and statement, so what they load is as it was before the changes.
    before_saving: Callable[[U], list[Write[U]]]
    # These get a new unit of work, which sees what was just stored.
    after_saving: Callable[[U], list[Write[U]]]


@dataclass(frozen=True)
class WritePath(Generic[U]):
    """What transactions need to be told by the code above them."""

    # The table of each prefix of a lock id. Locks are taken in this order, so no two transactions wait for each other.
    lock_tables: Mapping[str, str]
    now: Callable[[], datetime]
    # Makes a unit of work from the time and the locks held.
    begin: Callable[[datetime, set[str]], U]


@dataclass(slots=True)
class TransactionResult(Generic[U]):
    uow: U
    # What each finished write returned or raised.
    results: list[tuple[Write[U], Any]] = field(default_factory=list)
    # Writes whose lock another transaction holds.
    skipped: list[Write[U]] = field(default_factory=list)
    # Writes that turned out to need more locks, with all that they need.
    widened: list[tuple[Write[U], LockIds]] = field(default_factory=list)


async def transact(
    connection: Connection,
    writes: list[Write[U]],
    path: WritePath[U],
    follow_up_writes: Sequence[FollowUpWrites[U]],
    *,
    wait: bool,
) -> TransactionResult[U]:
    """Without `wait`, pass over the writes whose lock someone else holds. The caller rolls back on an error."""
    await connection.execute(_BEGIN)
    locked = await _lock(connection, path.lock_tables, {each for write in writes for each in write.lock_ids}, wait)
    done = TransactionResult(path.begin(path.now(), locked))
    ready: list[Write[U]] = []
    for write in writes:
        (ready if wait or locked.issuperset(write.lock_ids) else done.skipped).append(write)
    await _carry_out(connection, ready, done)
    if following := [write for each in follow_up_writes for write in each.before_saving(done.uow)]:
        await _carry_out(connection, following, TransactionResult(done.uow))
    await save(connection, done.uow)

    if following := [write for each in follow_up_writes for write in each.after_saving(done.uow)]:
        afterwards = TransactionResult(path.begin(done.uow.now, locked))
        await _carry_out(connection, following, afterwards)
        await save(connection, afterwards.uow)
        done.uow.absorb(afterwards.uow)
    await connection.execute("COMMIT")
    return done


async def _carry_out(connection: Connection, writes: list[Write[U]], done: TransactionResult[U]) -> None:
    # The records are read only now: a statement that also locked would see rows as they were before it waited.
    expected = done.uow.unknown({query for write in writes for query in write.expects})
    done.uow.learn(await load(connection, expected))
    await _apply_all(connection, [write for write in writes if write.first], done)
    await _apply_all(connection, [write for write in writes if not write.first], done)


async def _lock(connection: Connection, tables: Mapping[str, str], lock_ids: set[str], wait: bool) -> set[str]:
    locked: set[str] = set()
    for prefix, table in tables.items():
        if ids := [lock_id for lock_id in lock_ids if lock_id.startswith(prefix)]:
            locked.update(await connection.fetchval(_LOCK.format(table=table, skip="" if wait else "SKIP LOCKED"), ids))
    return locked


async def _apply_all(connection: Connection, writes: list[Write[U]], done: TransactionResult[U]) -> None:
    uow = done.uow
    while writes:
        queries: set[Query[Any]] = set()
        again = []
        for write in writes:
            savepoint = uow.savepoint()
            try:
                done.results.append((write, write.rule(uow)))
                continue
            except NotLoaded as missing:
                queries.update(missing.queries)
                again.append(write)
            except MissingLocks as missing:
                done.widened.append((write, tuple(sorted(missing.lock_ids.union(write.lock_ids)))))
            except Exception as error:
                done.results.append((write, error.with_traceback(None) if isinstance(error, Refusal) else error))
            uow.roll_back(savepoint)
        if queries:
            uow.learn(await load(connection, queries))
        writes = again
