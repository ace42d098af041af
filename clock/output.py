"""Deletes the output of runs that have written none for as long as their organization keeps it."""

from wakeboard.models.privacy.policy import OUTPUT_DAYS
from wakeboard.models.storage.rows import Row
from wakeboard.models.store import Store

_RUNS_A_PASS = 50
_EXPIRED = f"""
SELECT old.* FROM organizations LEFT JOIN policies USING (id), LATERAL (
    SELECT id, version FROM outputs WHERE organization_id = organizations.id
    AND written_hour <= $1::timestamptz - make_interval(days => {OUTPUT_DAYS}, hours => 1)
    ORDER BY written_hour LIMIT {_RUNS_A_PASS}) old
LIMIT {_RUNS_A_PASS}"""
# A run that has written since it was found has another version, and stays.
_DELETE = """
WITH gone AS (DELETE FROM outputs WHERE id = $1 AND version = $2 RETURNING id)
DELETE FROM output_entries WHERE session_id = (SELECT id FROM gone)"""


class _Expired(Row, frozen=True):
    id: str
    version: int


async def delete_old_output(store: Store) -> None:
    """A few runs a pass, so that this never holds up the clock's other duties for long."""
    for output in await store.read.on_indexes(lambda select: select(_Expired, _EXPIRED, store.now())):
        async with store.database.connection() as connection:
            await connection.execute(_DELETE, output.id, output.version)
