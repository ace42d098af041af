"""Takes the locks away from a server that has frozen, or lost its network, in the middle of a statement.

PostgreSQL's own timeout covers a client that is idle between statements. It does not cover one that has prepared a
statement and not yet run it, or that has stopped reading an answer.
"""

from wakeboard.clock.failures import log
from wakeboard.models.storage.database import STALL_SECONDS
from wakeboard.models.store import Store

# Only a transaction that has locked or written a row has a `backend_xid`.
_END_STALLED = """SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND application_name = 'wakeboard'
  AND backend_xid IS NOT NULL AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => $1)"""


async def end_stalled_transactions(store: Store) -> None:
    async with store.database.connection() as connection:
        if ended := await connection.fetchval(_END_STALLED, STALL_SECONDS):
            log.warning("Rolled back %d transactions of a server that had stopped answering", ended)
