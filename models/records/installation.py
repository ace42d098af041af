from datetime import datetime

from wakeboard.models.storage.columns import table
from wakeboard.models.storage.rows import Row


@table("installation", table_description="The one row that all servers of this database share.")
class Installation(Row, frozen=True):
    id: str
    last_seen_at: datetime
    # The last time that no server was running: see organizations/uptime.py.
    outage_ended_at: datetime
    outage_seconds: float
