from datetime import datetime
from typing import Any

from wakeboard.models.storage.columns import table
from wakeboard.models.storage.rows import Record


@table("receipts", indexes=[("created_at",)])
class Receipt(Record, frozen=True, kw_only=True):
    # Two requests with one key can hold different boards' locks, so the primary key decides which is stored.
    insert_only = True

    fingerprint: str
    outcome: Any
    created_at: datetime
