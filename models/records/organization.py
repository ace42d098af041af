from datetime import datetime

from wakeboard.models.storage.columns import table
from wakeboard.models.storage.rows import Row


@table("organizations")
class Organization(Row, frozen=True):
    id: str
    name: str
    created_at: datetime
