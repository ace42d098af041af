from typing import Annotated

from wakeboard.models.records.duty import Duty
from wakeboard.models.storage.columns import BigInt, References, table
from wakeboard.models.storage.query import NamedQuery


@table("webhooks", indexes=[("organization_id", "id")])
class Webhook(Duty, frozen=True, kw_only=True):
    """One receiver's place in one board's history. Its URL and secret stay with the worker."""

    organization_id: Annotated[str, References("Organization")]
    board_id: Annotated[str, References("Board")]
    name: str
    # The last event that was dealt with, and its number.
    cursor: str
    number: BigInt
    problem: str | None = None
    deleted: bool = False

    @property
    def lock_id(self) -> str:
        return self.board_id


WEBHOOK = NamedQuery(Webhook, "SELECT * FROM webhooks WHERE id = wanted.id", id="text")
