"""One transaction, which may carry many writes: lock, load the facts, apply the rules, store, commit."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.named_queries.sessions import SESSION
from wakeboard.models.records.caller import Caller, session_over
from wakeboard.models.refusals import Refusal
from wakeboard.models.storage.database import PLAN_ONCE, STALL_SECONDS, Connection, set_local
from wakeboard.models.storage.query import Query, load
from wakeboard.models.storage.saving import save
from wakeboard.models.tuning import Tuning
from wakeboard.models.unit_of_work import MissingLocks, NotLoaded, UnitOfWork

LockIds = tuple[str, ...]

# The timeout frees the locks of a server that has frozen. Every statement here is a look-up by key.
_SETTINGS = {"idle_in_transaction_session_timeout": f"'{STALL_SECONDS}s'", **PLAN_ONCE}
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; {set_local(_SETTINGS)}"
_LOCK = "SELECT ARRAY(SELECT id FROM {table} WHERE id = ANY($1::text[]) ORDER BY id FOR NO KEY UPDATE {skip})"


@dataclass(slots=True, eq=False)
class Write:
    caller: Caller
    lock_ids: LockIds
    rule: Callable[[UnitOfWork], Any]
    expects: list[Query[Any]]
    first: bool
    answer: asyncio.Future[Any]


# Given a transaction's changes, returns writes that may follow them in the same commit, with nobody waiting for them.
FollowUpWrites = Callable[[UnitOfWork], list[Write]]


@dataclass(slots=True)
class TransactionResult:
    uow: UnitOfWork
    # What each finished write returned or raised.
    results: list[tuple[Write, Any]] = field(default_factory=list)
    # Writes whose board another transaction holds.
    skipped: list[Write] = field(default_factory=list)
    # Writes that turned out to need more locks, with all that they need.
    widened: list[tuple[Write, LockIds]] = field(default_factory=list)


async def transact(
    connection: Connection,
    writes: list[Write],
    tuning: Tuning,
    now: Callable[[], datetime],
    follow_up_writes: Sequence[FollowUpWrites],
    *,
    wait: bool,
) -> TransactionResult:
    """Without `wait`, pass over the boards that someone else has locked. The caller rolls back on an error."""
    await connection.execute(_BEGIN)
    locked = await _lock(connection, {lock_id for write in writes for lock_id in write.lock_ids}, wait)
    done = TransactionResult(UnitOfWork(now(), tuning, locked))
    ready: list[Write] = []
    for write in writes:
        (ready if wait or locked.issuperset(write.lock_ids) else done.skipped).append(write)
    await _carry_out(connection, ready, done)

    # A new unit of work sees what was just stored. A write that fails, or needs another lock, is left out.
    if following := [write for writes_after in follow_up_writes for write in writes_after(done.uow)]:
        afterwards = TransactionResult(UnitOfWork(done.uow.now, tuning, locked))
        await _carry_out(connection, following, afterwards)
        done.uow.absorb(afterwards.uow)
    await connection.execute("COMMIT")
    return done


async def _carry_out(connection: Connection, writes: list[Write], done: TransactionResult) -> None:
    # The facts are read only now: a statement that also locked would see rows as they were before it waited.
    queries: set[Query[Any]] = set()
    for write in writes:
        queries.update([BOARD(lock_id) for lock_id in write.lock_ids if lock_id.startswith("brd_")], write.expects)
        if write.caller.session_id:
            queries.add(SESSION(write.caller.session_id))
    done.uow.learn(await load(connection, queries))
    await _apply_all(connection, [write for write in writes if write.first], done)
    await _apply_all(connection, [write for write in writes if not write.first], done)
    await save(connection, done.uow)


async def _lock(connection: Connection, lock_ids: set[str], wait: bool) -> set[str]:
    """Always the organization first, then boards by id, so that no two transactions wait for each other."""
    locked: set[str] = set()
    for table, prefix in (("organizations", "org_"), ("boards", "brd_")):
        if ids := [lock_id for lock_id in lock_ids if lock_id.startswith(prefix)]:
            locked.update(await connection.fetchval(_LOCK.format(table=table, skip="" if wait else "SKIP LOCKED"), ids))
    return locked


async def _apply_all(connection: Connection, writes: list[Write], done: TransactionResult) -> None:
    uow = done.uow
    while writes:
        queries: set[Query[Any]] = set()
        again = []
        for write in writes:
            savepoint = uow.savepoint()
            try:
                done.results.append((write, _apply(write, uow)))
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


def _apply(write: Write, uow: UnitOfWork) -> Any:
    caller = uow.caller = write.caller
    if caller.session_id:
        # Checked under the lock, so that a session which has just ended or lost its token changes nothing.
        session = uow.require(SESSION(caller.session_id))
        uow.hold([session.lock_id])
        if session.token_hash != caller.token_hash or not (session.live or caller.signing_off):
            raise session_over()
    return write.rule(uow)
