"""Records the periods when no server was running, so that leases do not expire because of them."""

from datetime import datetime, timedelta

from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store


class Outage(Row, frozen=True):
    ended_at: datetime
    length: timedelta


# An outage that follows the last within a lease adds to it, since one lease can span both.
# It does not wait for the disk. If a crash loses it, the next one only finds a longer outage, which expires no lease.
_CHECK_IN = """UPDATE installation SET
    outage_seconds = CASE WHEN $1 - last_seen_at <= $2 THEN outage_seconds
        ELSE extract(epoch FROM $1 - last_seen_at)
             + CASE WHEN last_seen_at - outage_ended_at < $3 THEN outage_seconds ELSE 0 END END,
    outage_ended_at = CASE WHEN $1 - last_seen_at <= $2 THEN outage_ended_at ELSE $1 END,
    last_seen_at = greatest(last_seen_at, $1)
RETURNING outage_ended_at, outage_seconds, set_config('synchronous_commit', 'off', true)"""


async def check_in(store: Store, usual_silence: timedelta) -> Outage:
    """Record that a server is up. If none has done so for longer than `usual_silence`, that gap was an outage."""
    async with store.database.connection() as connection:
        ((ended_at, seconds, _),) = await connection.fetch(_CHECK_IN, store.now(), usual_silence, store.tuning.lease)
    return Outage(ended_at, timedelta(seconds=seconds))
