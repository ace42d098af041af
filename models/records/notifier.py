from datetime import datetime
from typing import Annotated

import msgspec

from wakeboard.models.records.duty import Duty
from wakeboard.models.storage.columns import References, table


class Announced(msgspec.Struct, frozen=True, kw_only=True):
    """What a receiver has been told. The worker decides what that is, and the server only keeps it."""

    need_ids: tuple[str, ...] = ()
    # Finished cards count from this moment and, on each board, from after its cursor.
    done_since: datetime | None = None
    done_cursors: tuple[tuple[str, str], ...] = ()
    # The end of the last report's period.
    reported_until: datetime | None = None


@table("notifiers", indexes=[("organization_id", "id")])
class Notifier(Duty, frozen=True, kw_only=True):
    """One receiver of notifications. Its URL stays with the worker."""

    organization_id: Annotated[str, References("Organization")]
    name: str
    announced: Announced = Announced()

    @property
    def lock_id(self) -> str:
        return self.organization_id
