"""How much work waits, over all organizations. For an operator's monitoring, never for a caller."""

from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

_BACKLOG = """SELECT
    count(*) FILTER (WHERE started_at IS NULL) AS queued,
    count(started_at) AS running,
    greatest(0, extract(epoch FROM $1 - min(created_at) FILTER (WHERE started_at IS NULL))) AS queued_seconds,
    greatest(0, extract(epoch FROM $1 - (SELECT min(sweep_at) FROM boards))) AS sweep_seconds
FROM sessions WHERE status = 'QUEUED' OR status = 'RUNNING'"""


class Backlog(Row, frozen=True):
    queued: int
    running: int
    queued_seconds: float
    sweep_seconds: float


async def read_backlog(store: Store) -> Backlog:
    (backlog,) = await store.read.select(Backlog, _BACKLOG, store.now())
    return backlog
