from datetime import datetime
from typing import Annotated

from wakeboard.models.storage.columns import BigInt, References, table
from wakeboard.models.storage.query import NamedQuery
from wakeboard.models.storage.rows import Record


@table("webhooks", indexes=[("organization_id", "id")])
class Webhook(Record, frozen=True, kw_only=True):
    """One receiver's place in one board's history. Its URL and secret stay with the worker."""

    organization_id: Annotated[str, References("Organization")]
    board_id: Annotated[str, References("Board")]
    name: str
    # The last event that was dealt with, and its number.
    cursor: str
    number: BigInt
    # The sender whose turn it is. After `held_until` another may take over.
    holder: str | None = None
    held_until: datetime | None = None
    problem: str | None = None
    deleted: bool = False

    @property
    def lock_id(self) -> str:
        return self.board_id

    def is_held(self, now: datetime) -> bool:
        return self.held_until is not None and now < self.held_until


WEBHOOK = NamedQuery(Webhook, "SELECT * FROM webhooks WHERE id = wanted.id", id="text")
