"""An import is sent in pieces, and then applied in one transaction: nobody sees, or is woken by, a part of it.

It is too big for the write path, so it takes the same locks itself. It can also outlast a request, so it runs as a
task, and the caller polls until it is over. If its server dies, the next poll starts it again.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

import msgspec

from wakeboard.models import text
from wakeboard.models.boards.refs import writable_board
from wakeboard.models.errors import Unavailable
from wakeboard.models.feed import topics
from wakeboard.models.ids import derived_id
from wakeboard.models.named_queries.boards import BOARD
from wakeboard.models.privacy.policy import policy_of
from wakeboard.models.records.caller import Caller, Scope
from wakeboard.models.records.imports import Import, Result
from wakeboard.models.refusals import InvalidInput, Refusal
from wakeboard.models.storage.database import OUTAGES, Connection
from wakeboard.models.storage.query import load
from wakeboard.models.storage.querysets import compiled_once, fetch
from wakeboard.models.storage.reader import ON_INDEXES, unreachable
from wakeboard.models.store import Store
from wakeboard.models.transfer import staging
from wakeboard.models.transfer.adding import add_cards
from wakeboard.models.transfer.context import ImportContext
from wakeboard.models.transfer.format import EXPORTED
from wakeboard.models.transfer.restoring import restore

KEPT_FOR = timedelta(hours=24)
WAIT_SECONDS = 1.0
# Each holds a connection of the pool for as long as it runs.
_AT_ONCE = 2
_EXPORTED = ("wakeboard", *EXPORTED, "end")
_OPEN = """INSERT INTO imports (id, applied, created_at, organization_id) VALUES ($1, 0, $2, $3)
           ON CONFLICT (id) DO UPDATE SET created_at = $2, organization_id = $3 RETURNING result IS NULL"""

_log = logging.getLogger(__name__)
_running: dict[str, asyncio.Task[None]] = {}


async def stage_import(store: Store, caller: Caller, *, key: str, records: Sequence[str], lines: Sequence[int]) -> None:
    """`lines` has each record's line in the caller's file. Sending a piece again changes nothing."""
    import_id = _id_of(caller, key)
    if len(records) != len(lines) or min(lines, default=1) < 1:
        raise InvalidInput("Give each record its line, counting from 1.", "lines")
    rows = staging.prepare(import_id, zip(lines, records, strict=True), store.now())
    if any(row_id.split("/")[1] in _EXPORTED for row_id in rows):
        caller.require(Scope.ADMIN)
    async with _transaction(store) as connection:
        if not await _claim(connection, import_id):
            raise Unavailable("That import is busy. Send one piece at a time, and all before finishing it.")
        if not await connection.fetchval(_OPEN, import_id, store.now(), caller.organization_id):
            raise InvalidInput("That import is over. Start another, under a new key.", "key")
        await staging.store_rows(connection, rows)


async def finish_import(
    store: Store, caller: Caller, *, key: str, board: str | None = None, dry_run: bool | None = False
) -> Import:
    """Waits a moment for the end. Until the answer has a tally, call it again."""
    import_id = _id_of(caller, key)
    if (await _state(store, import_id)).result is None:
        if import_id not in _running and len(_running) < _AT_ONCE:
            _running[import_id] = asyncio.create_task(_run(store, caller, import_id, board, bool(dry_run)))
            _running[import_id].add_done_callback(lambda _: _running.pop(import_id))
        # It has no task if too many imports are running, and the caller then polls again.
        task = _running.get(import_id)
        await (asyncio.wait([task], timeout=WAIT_SECONDS) if task else asyncio.sleep(WAIT_SECONDS))
    state = await _state(store, import_id)
    if state.result and state.result.refusal:
        raise InvalidInput(state.result.refusal, "records")
    return state


async def discard_import(store: Store, caller: Caller, *, key: str) -> bool:
    """Returns False if it is being applied, which nothing stops."""
    return await _forget(store, _id_of(caller, key))


_begun_before = compiled_once(Import, lambda moment: Import.model.filter(created_at__lt=moment).limit(10))


async def forget_old_imports(store: Store) -> None:
    """An unfinished import may hold users' content, which must not be stored for ever."""
    for found in await _begun_before(store.read.select, store.now() - KEPT_FOR):
        await _forget(store, found.id)


def _id_of(caller: Caller, key: str) -> str:
    caller.require(Scope.AGENTS_WRITE)
    text.check_filled("key", key, text.KEY)
    return derived_id("imp", caller.organization_id, caller.key_id or "", key)


async def _state(store: Store, import_id: str) -> Import:
    found = await fetch(store.read.select, Import, Import.model.filter(id=import_id))
    if not found:
        raise InvalidInput("No records have been sent under that key. Send them first.", "key")
    return found[0]


@asynccontextmanager
async def _transaction(store: Store) -> AsyncIterator[Connection]:
    try:
        async with store.database.pool.acquire() as connection, connection.transaction(isolation="read_committed"):
            await connection.execute(f"SET LOCAL idle_in_transaction_session_timeout = '60s'; {ON_INDEXES}")
            yield connection
    except OUTAGES as error:
        raise unreachable() from error


async def _claim(connection: Connection, import_id: str) -> bool:
    """An advisory lock, since progress is written to the import's row from outside the transaction."""
    return bool(await connection.fetchval("SELECT pg_try_advisory_xact_lock(hashtextextended($1, 0))", import_id))


async def _forget(store: Store, import_id: str) -> bool:
    async with _transaction(store) as connection:
        if claimed := await _claim(connection, import_id):
            await staging.discard(connection, import_id)
            await connection.execute("DELETE FROM imports WHERE id = $1", import_id)
    return claimed


async def _run(store: Store, caller: Caller, import_id: str, board: str | None, dry_run: bool) -> None:
    applied = 0

    async def report(more: int) -> None:
        nonlocal applied
        applied += more
        await store.database.pool.execute("UPDATE imports SET applied = $2 WHERE id = $1", import_id, applied)

    with suppress(Unavailable):  # The caller's next poll starts it again.
        async with _transaction(store) as connection:
            is_open = "SELECT result IS NULL FROM imports WHERE id = $1"
            if not await _claim(connection, import_id):
                await asyncio.sleep(WAIT_SECONDS)  # Another server is applying it. This slows the polling.
                return
            if not await connection.fetchval(is_open, import_id):
                return
            context = ImportContext(store, caller, connection, staging.Staging(connection, import_id, report))
            await connection.execute("SAVEPOINT untouched")
            result = await _attempt(context, board)
            if dry_run or result.refusal:
                await connection.execute("ROLLBACK TO untouched")
                context.boards.clear()
            await staging.discard(connection, import_id)
            encoded = msgspec.json.encode(result).decode()
            await connection.execute("UPDATE imports SET result = $2 WHERE id = $1", import_id, encoded)
            boards = await load(connection, [BOARD(board_id) for board_id in context.boards])
        uow = store.begin(store.now(), set(context.boards))
        uow.signal(topics.rights_of(caller.organization_id))
        for (changed,) in boards.values():
            uow.signal(uow.put(changed).id)
        for listener in store.after_commit:
            listener(uow)


async def _attempt(context: ImportContext, board: str | None) -> Result:
    try:
        if not any([await context.staging.has(kind) for kind in _EXPORTED]):
            await add_cards(context, await writable_board(context.store, context.caller, board))
        elif board is not None or await context.staging.has("new_card"):
            raise InvalidInput("An export brings its own boards. Name no board, and add no new cards to it.", "records")
        else:
            await restore(context, (await policy_of(context.store, context.caller.organization_id)).digest_secret)
    except Refusal as refusal:
        return Result(refusal=refusal.message)
    except (*OUTAGES, Unavailable) as error:
        if isinstance(error, Unavailable) or context.connection.is_closed():
            raise
        # Such as a full disk. Starting again would only meet it again.
        return Result(refusal=f"The database could not take the import: {str(error) or 'it timed out'}.")
    except Exception:
        _log.exception("An import failed")
        return Result(refusal="The import failed. The server's log has the cause.")
    return Result(context.tally)
